"""The nearest rows to a query, and what they predict."""

from sympy import Expr, Implies, log, sqrt

from mlcanon.spec.catalogue import fitting
from mlcanon.spec.catalogue.entries import Problem
from mlcanon.spec.catalogue.fitting import labels, predictions, probabilities, query
from mlcanon.spec.catalogue.judged import Cost, Requirement, Variant
from mlcanon.spec.catalogue.statement import Condition, Statement, equals
from mlcanon.spec.language.domains import classes, one_of, targets, whole
from mlcanon.spec.language.nodes import Abs, ArgMax, Cases, Each, Indicator, Is, MinOver, Named, Sum
from mlcanon.spec.language.statements import Eq, ForAll
from mlcanon.spec.language.symbols import K, array, d, i, index, j, m, n, q, r, u
from mlcanon.spec.language.values import Values
from mlcanon.spec.language.variables import Matrix, Scalar, Vector

X = fitting.X.with_traits("uneven_clusters")
count = Scalar("k", domain=whole(1, drawn=(1, 5)))
k = count.symbol
_enough_rows = Requirement("k is at most n", lambda v: v["k"] <= v["n"])
_assumptions = ["The features are in comparable units, and few of them are irrelevant."]
_cost = Cost(
    time=n * d * log(n),
    space=n * d,
    prediction=n * d + n * log(k),
    parameters=n * d,
    where="the time is that of building a tree; in few dimensions, it cuts the rows that a query "
    "meets from n to about k + log n",
)

# The search

distance = Scalar("distance", domain=one_of("euclidean", "manhattan", "cosine"))
any_distance = distance.on_request(lambda v: "euclidean")
indices = array("indices", integer=True)


def between(z: Expr, x: Expr, squared: bool = False) -> Expr:
    """The distance of two rows, which are given by their entry j."""
    squares, lengths = Sum((z - x) ** 2, j < d), Named("L", Sum(z**2, j < d) * Sum(x**2, j < d))
    return Cases(
        distance,
        euclidean=squares if squared else sqrt(squares),
        manhattan=Sum(Abs(z - x), j < d),
        cosine=1 - Sum(z * x, j < d) / sqrt(lengths),
    )


def distances(squared: bool = False) -> Expr:
    return Named("D", Each(between(query[q, j], X[i, j], squared), q < m, i < n))


def _search(squared: bool = False) -> Statement:
    D = distances(squared)
    earlier = Named("earlier", Sum(Is(indices[q, u], i), u < r))
    in_turn = Eq(earlier, 0)
    is_next = Implies(Eq(indices[q, r], i), in_turn) & Implies(
        in_turn, D[q, indices[q, r]] <= D[q, i]
    )
    conditions = [
        Condition(
            "indices",
            "each is a nearest row among those that are not listed before it",
            ForAll(q < m, r < k, i < n, is_next),
        ),
        equals(
            "distances",
            "the k least distances, in rising order",
            Each(D[q, indices[q, r]], q < m, r < k),
        ),
    ]
    return Statement(conditions)


def _have_directions(values: Values) -> bool:
    names = values.keys() & {"X", "query"} if values["distance"] == "cosine" else ()
    return all(values[name].any(axis=1).all() for name in names)


directions = Requirement("under cosine, no row is all zero", _have_directions)

search = Problem(
    "knn.search",
    "The k nearest rows to each query",
    inputs=[X.with_traits("large_batch"), query, count, distance],
    outputs=[Matrix("indices", m, k), Matrix("distances", m, k)],
    statement=_search,
    requires=[_enough_rows, directions],
    conventions={"squared distances": Variant({"squared": True})},
    mistakes={
        "always Euclidean": Variant(inputs=lambda v: {"distance": "euclidean"}),
        "farthest first": Variant(
            outputs=dict.fromkeys(("indices", "distances"), lambda found, _: found[:, ::-1])
        ),
        "rows numbered from 1": Variant(outputs={"indices": lambda rows, _: rows - 1}),
    },
    assumptions=_assumptions,
    cost=_cost,
    note="Rows whose distances are tied, or differ only by rounding, may come in any order. A "
    "query that is a row of X is its own neighbour.",
)

# The prediction

task = Scalar("task", domain=one_of("classification", "regression"))
_classifies, _regresses = task.says("classification"), task.says("regression")
weighting = Scalar("weighting", domain=one_of("uniform", "distance"))
label, target = Vector("y", n, domain=classes(K)), Vector("y", n, domain=targets)


def _fit(power: int = 1, all_tied: bool = False) -> Statement:
    D, chosen, c = distances(), array("chosen", integer=True), index("c")
    inverse = Is(D[q, i], 0) + Indicator(MinOver(D[q, u], u < n) > 0) / D[q, i] ** power
    w = Named("w", Each(chosen[q, i] * Cases(weighting, uniform=1, distance=inverse), q < m, i < n))

    def mean(value: Expr) -> Expr:
        return Sum(w[q, i] * value, i < n) / Sum(w[q, i], i < n)

    p = Named("p", Each(mean(Is(label[i], c)), q < m, c < K))
    conditions = [
        equals("labels", "a class with the most weight", Each(ArgMax(p[q, c], c < K), q < m)),
        equals("probabilities", "the classes' shares of the weight", Each(p[q, c], q < m, c < K)),
        equals("predictions", "the neighbours' weighted mean", Each(mean(target[i]), q < m)),
        fitting.labels_follow_probabilities(),
    ]
    size = Sum(chosen[q, i], i < n)
    return Statement(
        conditions,
        minimise=Sum(chosen[q, i] * D[q, i], q < m, i < n),
        over=[chosen],
        subject_to=[ForAll(q < m, size >= k if all_tied else Eq(size, k))],
    )


fit = Problem(
    "knn.fit",
    "The vote or the mean of the k nearest rows",
    inputs=[
        X,
        label.only(_classifies),
        target.only(_regresses),
        task,
        count,
        weighting,
        query,
        any_distance,
    ],
    outputs=[
        labels.only(_classifies),
        probabilities.only(_classifies),
        predictions.only(_regresses),
    ],
    statement=_fit,
    requires=[_enough_rows, directions],
    conventions={
        "inverse squared distance": Variant({"power": 2}),
        "tied rows vote too": Variant({"all_tied": True}),
    },
    mistakes={
        "weighting ignored": Variant(inputs=lambda v: {"weighting": "uniform"}),
        "one neighbour too many": Variant(inputs=lambda v: {"k": min(v["k"] + 1, v["n"])}),
    },
    assumptions=["Rows that are close have like targets.", *_assumptions],
    cost=_cost,
    letters={
        "chosen": "1 where row i is a neighbour of query q, and else 0",
    },
    note="Where rows are tied for the last places, or differ only by rounding, each query may "
    "choose any of them. Under `distance`, neighbours at distance 0 share all the weight.",
)
