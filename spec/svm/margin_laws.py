"""What the distances and margins of a plane mean."""

from sympy import Expr, sqrt

from mlcanon.spec.catalogue.laws import Steps, law
from mlcanon.spec.language.domains import nonzero, positive
from mlcanon.spec.language.nodes import Each, Sum
from mlcanon.spec.language.symbols import d, i, j, n
from mlcanon.spec.language.variables import Scalar, Variable, Vector
from mlcanon.spec.proving import Given, above, at_least, equal
from mlcanon.spec.proving.facts import extremum_bounds
from mlcanon.spec.svm import formulas as svm
from mlcanon.spec.svm.formulas import X, b, norm, normal, square_norm, w, y

x, z, t = Vector("x", d), Vector("z", d), Scalar("t", domain=positive)
other, other_b = Vector("v", d, domain=nonzero), Scalar("c")

# Two planes that separate three rows, and a point on each edge of the first one's margin.
EXAMPLE = {
    **{"X": [[1, 0], [2, 1], [4, 1]], "y": [-1, 1, 1]},
    **{"w": [1, 1], "b": -2, "v": [3, 0], "c": -4.5, "x": [2, 1], "z": [3, -2]},
}
WIDE = {**EXAMPLE, "w": [2, 3], "b": -6}


def height(point: Expr | Variable) -> Expr:
    return Sum(w[j] * point[j], j < d) + b


def apart(one: Expr | Variable, another: Expr | Variable) -> Expr:
    return sqrt(Sum((one[j] - another[j]) ** 2, j < d))


@law(
    "svm.margin_is_plane_gap",
    "The planes w·x + b = 1 and w·x + b = −1 are 2/‖w‖ apart, whatever b is",
    proof="all sizes",
    method="The squared distance between any two of their points exceeds the squared margin by a "
    "sum of squares, and a step of one margin along the normal leads from one to the other.",
    twin="they are 1/‖w‖ apart",
)
def margin_is_plane_gap(twin: bool) -> Steps:
    width = svm.margin.value / 2 if twin else svm.margin.value
    given = Given(normal, b, x, z, examples=[EXAMPLE])
    foot = Each((1 - b) * w[j] / square_norm, j < d)
    yield given.show("the upper plane has a point", equal(height(foot), 1))

    upper, lower = equal(height(x), 1), equal(height(z), -1)
    given = given.assuming(upper, lower)
    across = Each(x[j] - width * w[j] / norm, j < d)
    yield given.show("a step reaches the lower plane", equal(height(across), -1), upper.gap)
    yield given.show("that step is the margin", equal(apart(x, across), width))
    yield given.show(
        "no two points are nearer",
        at_least(apart(x, z), width),
        Sum((z[j] - across[j]) ** 2, j < d) + 4 * (upper.gap - lower.gap) / square_norm,
        squared=True,
    )


@law(
    "svm.distance_is_least",
    "No point of the plane is nearer to a row than its distance, and one is that near",
    proof="all sizes",
    method="The foot of the perpendicular lies on the plane at that distance, and any other point "
    "is farther by Pythagoras. The origin's distance is the case of a row of zeros.",
    twin="the distance is |w·x + b|/‖w‖²",
)
def distance_is_least(twin: bool) -> Steps:
    distance = svm.distance[i] / norm if twin else svm.distance[i]
    given = Given(X, normal, b, z, examples=[{**EXAMPLE, "z": [3, -1]}])
    row = Each(X[i, j], j < d)
    foot = Each(row[j] - height(row) * w[j] / square_norm, j < d)
    yield given.show("the foot is on the plane", equal(height(foot), 0, i < n))
    yield given.show("it is that near", equal(apart(row, foot), distance, i < n), squared=True)

    on_plane = equal(height(z), 0)
    yield given.assuming(on_plane).show(
        "no point is nearer",
        at_least(apart(row, z), distance, i < n),
        Sum((z[j] - foot[j]) ** 2, j < d) - 2 * height(row) * on_plane.gap / square_norm,
        squared=True,
    )
    of_origin = svm.distance.of(X=Each(0, i < 1, j < d))[0]
    yield given.show("the origin is no exception", equal(svm.origin_distance.value, of_origin))


@law(
    "svm.signed_distance",
    "For a perfect classifier, each distance is the signed margin over ‖w‖",
    proof="all sizes",
    method="Neither side is negative, and their squares agree because y² = 1.",
    twin="it is so for every classifier",
)
def signed_distance(twin: bool) -> Steps:
    given = Given(X, y, normal, b, examples=[] if twin else [WIDE])
    if not twin:
        given = given.assuming(above(svm.signed_margins[i], 0, i < n))
    agree = equal(svm.distance[i], svm.signed_margins[i] / norm, i < n)
    yield given.show("the two agree", agree, squared=True)


@law(
    "svm.scale_invariance",
    "Scaling w and b by a positive number keeps the geometric margin",
    proof="all sizes",
    method="A positive factor comes out of the least signed margin and out of the norm.",
    twin="scaling w alone keeps it",
)
def scale_invariance(twin: bool) -> Steps:
    scaled = svm.geometric_margin.of(w=Each(t * w[j], j < d), b=b if twin else t * b)
    yield Given(X, y, normal, b, t).show("it is kept", equal(scaled, svm.geometric_margin.value))


@law(
    "svm.canonical_margin",
    "After canonical scaling the functional margin is 1, and the geometric margin is 1/‖w‖",
    proof="all sizes",
    method="The plane separates the data, so the divisor is positive and comes out of the least "
    "signed margin.",
    twin="the geometric margin is then 2/‖w‖",
)
def canonical_margin(twin: bool) -> Steps:
    least = svm.functional_margin.value
    given = Given(X, y, normal, b, examples=[WIDE]).assuming(above(least, 0))
    plane = {"w": Each(svm.canonical_scaling[j], j < d), "b": svm.canonical_scaling[d]}
    yield given.show("the functional margin", equal(svm.functional_margin.of(**plane), 1))

    length = sqrt(Sum(plane["w"][j] ** 2, j < d))
    geometric = svm.geometric_margin.of(**plane)
    yield given.show("the geometric margin", equal(geometric, (2 if twin else 1) / length))
    yield given.show("it is half the width", equal(2 * geometric, svm.margin.of(w=plane["w"])))

    given.recall(extremum_bounds(svm.functional_margin.of(**plane)))
    margins = svm.signed_margins.of(**plane)
    yield given.show("every signed margin is at least 1", at_least(margins[i], 1, i < n))


@law(
    "svm.same_optimum",
    "The widest margin, the least ‖w‖² and the least ½‖w‖² give one plane",
    proof="all sizes",
    method="For any two normals the three differences are positive multiples of each other, so "
    "the three rank all planes alike. Half way between two feasible planes with different normals "
    "lies a feasible one that beats their mean, so the best normal is unique.",
    twin="the widest margin has the greatest ‖w‖²",
)
def same_optimum(twin: bool) -> Steps:
    given = Given(X, y, normal, b, other, other_b, examples=[EXAMPLE])
    other_square = Sum(other[j] ** 2, j < d)
    other_norm = sqrt(other_square)
    saved = square_norm - other_square if twin else other_square - square_norm
    factor = 2 / (norm * other_norm * (norm + other_norm))
    yield given.show("the factor is positive", above(factor, 0))
    wider = svm.margin.value - svm.margin.of(w=other.whole)
    yield given.show("wider means shorter", equal(wider, factor * saved))
    this, that = svm.hard_objective.value, svm.hard_objective.of(w=other.whole)
    yield given.show("shorter means a smaller objective", equal(that - this, saved / 2))

    between = Each((w[j] + other[j]) / 2, j < d)
    gain = (this + that) / 2 - svm.hard_objective.of(w=between)
    yield given.show("half way is better", equal(gain, apart(w, other) ** 2 / 8))
    first = at_least(svm.signed_margins[i], 1, i < n)
    second = at_least(svm.signed_margins.of(w=other.whole, b=other_b)[i], 1, i < n)
    yield given.assuming(first, second).show(
        "half way is feasible",
        at_least(svm.signed_margins.of(w=between, b=(b + other_b) / 2)[i], 1, i < n),
        (first.gap[i] + second.gap[i]) / 2,
    )
