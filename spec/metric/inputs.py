"""The metrics' inputs, and what they must meet so that no ratio is 0/0."""

from dataclasses import replace

import numpy as np

from mlcanon.spec.catalogue.judged import Requirement
from mlcanon.spec.kmeans.formulas import clusters
from mlcanon.spec.language import domains
from mlcanon.spec.language.symbols import K, n
from mlcanon.spec.language.values import Values
from mlcanon.spec.language.variables import Matrix, Scalar, Vector

# Labels

# The two vectors share their numbers, so neither may be renumbered by itself.
_labels = replace(domains.groups(K), repair=lambda value: value, adds_labels=True)
y = Vector("y", n, domain=_labels).with_traits("empty_group", "large_counts")
predicted = Vector("predicted", n, domain=_labels)
average = Scalar("average", domain=domains.one_of("binary", "macro", "micro", "weighted"))

every_class_occurs = Requirement(
    "each class up to the greatest label is in y or in predicted",
    lambda v: len(np.union1d(v["y"], v["predicted"])) == v["K"],
)
binary_has_two = Requirement(
    "the labels are 0 and 1, if average is binary",
    lambda v: v["average"] != "binary" or v["K"] <= 2,
)


def weighing(values: Values, *names: str) -> set[float]:
    """What these inputs hold in the rows that have weight."""
    weighs = values["sample_weight"] > 0
    return {one for name in names for one in np.unique(values[name][weighs]).tolist()}


def divisors_in(*names: str) -> Requirement:
    def holds(values: Values) -> bool:
        found = weighing(values, *names)
        if values["average"] == "binary":
            return 1 in found
        return bool(values["average"] == "micro" or len(found) == values["K"])

    text = f"each class has weight in {' or in '.join(names)}"
    return Requirement(
        f"{text}, if average is macro or weighted; and class 1 has, if binary", holds
    )


def varies(name: str) -> Requirement:
    text = f"{name} is not the same in all rows that have weight"
    return Requirement(text, lambda v: bool(np.ptp(v[name][v["sample_weight"] > 0])))


# Scores and probabilities

outcome = y.within(domains.two_classes).with_traits("large_counts")
score = Vector("score", n, domain=domains.positions)
positives_weigh = Requirement("class 1 has weight", lambda v: 1 in weighing(v, "y"))

# A class need not occur, so it is the columns that count the classes.
column = y.within(replace(_labels, numbers=None)).with_traits("empty_group")
probabilities = Matrix("probabilities", n, K, domain=domains.simplex_rows)
has_columns = Requirement("each class has a column", lambda v: v["y"].max() < v["K"])
is_possible = Requirement(
    "each row's own class has a probability above 0",
    lambda v: v["probabilities"][np.arange(v["n"]), v["y"]].all(),
)

# Numbers

target = y.within(domains.targets)
estimate = predicted.within(domains.targets).with_traits("close_fit")
values = Vector("values", n, domain=domains.targets).with_traits("large_counts")
share = Scalar(
    "share",
    domain=domains.Domain(
        "from 0 to 1",
        lambda draw, shape: draw.fill(shape, lambda: min(1.0, draw.number(0, 1, 1 / 16))),
        lambda value: bool(0 <= value <= 1),
    ),
)

# Clusters

known = y.within(domains.groups(K)).with_traits("large_counts")
found = predicted.within(domains.groups(clusters)).with_traits("empty_group")

beats_chance = Requirement(
    "y and predicted do not both put all rows together, or both put all apart",
    lambda v: {len(np.unique(v[name])) for name in ("y", "predicted")} not in ({1}, {v["n"]}),
)
some_together_some_apart = Requirement(
    "there are from 2 to n − 1 clusters", lambda v: 1 < v["clusters"] < v["n"]
)


def _clusters_differ(values: Values) -> bool:
    rows = (values["X"][values["assignment"] == k] for k in range(values["clusters"]))
    points = [(tuple(own[0]), len(own)) for own in rows if (own == own[0]).all()]
    return all(
        sum(point == other for other, _ in points) == 1 for point, size in points if size > 1
    )


clusters_differ = Requirement(
    "no two clusters lie wholly on one point, unless each is a single row", _clusters_differ
)
