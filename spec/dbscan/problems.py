"""Cores, the clusters that they link, and the rows on their borders."""

from sympy import Expr, Implies

from mlcanon.spec.catalogue import fitting
from mlcanon.spec.catalogue.entries import Problem
from mlcanon.spec.catalogue.fitting import sample_weight, weights_ignored
from mlcanon.spec.catalogue.judged import Cost, Variant
from mlcanon.spec.catalogue.statement import Condition, Statement, equals
from mlcanon.spec.knn.problems import any_distance, between, directions
from mlcanon.spec.language.domains import positive, whole
from mlcanon.spec.language.nodes import Each, Indicator, Is, MaxOver, Named, Sum
from mlcanon.spec.language.statements import Eq, ForAll
from mlcanon.spec.language.symbols import d, i, j, n, r
from mlcanon.spec.language.variables import Scalar, Vector

X = fitting.X.with_traits("uneven_clusters")
radius = Scalar("radius", domain=positive.measured(1))
min_points = Scalar("min_points", domain=whole(1, drawn=(1, 5)))
core, assignment = Vector("core", n), Vector("assignment", n)

D = Named("D", Each(between(X[i, j], X[r, j]), i < n, r < n))


def _fit(strict: bool = False, counts_itself: bool = True, borders: bool = True) -> Statement:
    within = D[i, r] < radius.symbol if strict else D[i, r] <= radius.symbol
    near = Named("near", Each(Indicator(within), i < n, r < n))
    weight = Sum(near[i, r] * sample_weight[r], r < n) - (0 if counts_itself else sample_weight[i])

    def reached(by: Expr) -> Expr:
        return MaxOver(by * core[r] * near[i, r], r < n)

    is_member = reached(1) if borders else core[i]
    conditions = [
        equals(
            "core",
            "a core has a weight of min_points within the radius",
            Each(Indicator(weight >= min_points.symbol), i < n),
        ),
        Condition(
            "assignment",
            "−1 marks just the rows that no core reaches, and a cluster has any number from 0 up",
            ForAll(i < n, Eq(Is(assignment[i], -1), 1 - is_member)),
        ),
        Condition(
            "assignment",
            "cores within the radius of each other are in one cluster",
            ForAll(
                i < n,
                r < n,
                Implies(Eq(core[i] * core[r] * near[i, r], 1), Eq(assignment[i], assignment[r])),
            ),
        ),
        Condition(
            "assignment",
            "cores that no chain of such links joins are in different clusters",
            detail="Link each two cores with near[i, r] = 1. Each connected part of that graph is "
            "one cluster, with a number of its own.",
        ),
        Condition(
            "assignment",
            "a row in a cluster is within the radius of one of that cluster's cores",
            ForAll(
                i < n, Implies(assignment[i] >= 0, Eq(reached(Is(assignment[r], assignment[i])), 1))
            ),
        ),
    ]
    return Statement(conditions)


fit = Problem(
    "dbscan.fit",
    "Clusters of linked cores, with their borders",
    inputs=[X, radius, min_points, sample_weight, any_distance],
    outputs=[core, assignment],
    statement=_fit,
    requires=[directions],
    conventions={
        "distance < radius": Variant({"strict": True}),
        "itself not counted": Variant({"counts_itself": False}),
        "border rows are noise": Variant({"borders": False}),
    },
    mistakes={
        "weights ignored": weights_ignored,
        "radius not squared": Variant(inputs=lambda v: {"radius": v["radius"] ** 0.5}),
    },
    assumptions=[
        "Clusters are of like density, and sparser regions lie between them.",
        "The features are in comparable units.",
    ],
    cost=Cost(
        time=n**2 * d,
        space=n * d,
        prediction=1,
        parameters=n,
        where="a tree brings the time to about n·log n in few dimensions; the only prediction is a "
        "row's own cluster",
    ),
    note="Clusters may be numbered in any way. A row without weight adds to no count, but may be "
    "a core and link others. A distance within rounding of the radius, or a weight within rounding "
    "of min_points, may fall either way, unless the numbers are so short that nothing rounds.",
)
