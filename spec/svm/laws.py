"""What a plane's margins mean, and how the primal, the dual and the KKT conditions fit together."""

from collections.abc import Iterator

from sympy import Expr, sqrt
from sympy.core.symbol import Str

from mlcanon.spec.catalogue.entries import Formula, Problem
from mlcanon.spec.catalogue.fitting import X, sample_weight
from mlcanon.spec.catalogue.laws import Steps, law
from mlcanon.spec.kernel import formulas as kernel
from mlcanon.spec.language.domains import nonnegative, nonzero, positive
from mlcanon.spec.language.nodes import Each, Indicator, Is, Max, Min, Named, Sum, half
from mlcanon.spec.language.rewrite import substitute
from mlcanon.spec.language.symbols import d, i, j, m, n, q, r, u
from mlcanon.spec.language.variables import Matrix, Scalar, Variable, Vector
from mlcanon.spec.proving.calculus import derivative
from mlcanon.spec.proving.facts import extremum_bounds, positive_part
from mlcanon.spec.proving.given import Given
from mlcanon.spec.proving.statements import Statement, above, at_least, at_most, below, equal, split
from mlcanon.spec.svm import expansion, problems
from mlcanon.spec.svm import formulas as svm
from mlcanon.spec.svm.formulas import C, alpha, b, norm, normal, square_norm, w, xi, y

x, z, t = Vector("x", d), Vector("z", d), Scalar("t", domain=positive)
v, c = Vector("v", d), Scalar("c")

# The optimum x₀ + x₁ = 2, a point on each edge of its margin, and another plane that separates.
HARD = {
    **{"X": [[1, 0], [2, 1], [4, 1]], "y": [-1, 1, 1], "alpha": [1, 1, 0], "w": [1, 1], "b": -2},
    **{"x": [2, 1], "z": [3, -2], "v": [3, 0], "c": -4.5},
}
WIDE = {**HARD, "w": [2, 3], "b": -6}
# The same optimum, with two more rows that contradict each other.
SOFT = {
    **HARD,
    "X": [[1, 0], [2, 1], [4, 1], [1.5, 1], [1.5, 1]],
    "y": [-1, 1, 1, 1, -1],
    "alpha": [1, 1, 0, 2, 2],
    "xi": [0, 0, 0, 0.5, 1.5],
    "C": 2,
}
# Feasible for both problems, and optimal for neither.
FEASIBLE = {**HARD, "alpha": [2, 1, 1], "w": [2, 3], "b": -4, "xi": [0, 1, 0.5], "C": 3}
# The multipliers of the two rows that contradict each other are above C.
BEYOND = {**SOFT, "alpha": [1, 1, 0, 3, 3]}

# Margins


def height(point: Expr | Variable) -> Expr:
    return Sum(w[j] * point[j], j < d) + b


def apart(one: Expr | Variable, another: Expr | Variable) -> Expr:
    return sqrt(Sum((one[j] - another[j]) ** 2, j < d))


@law(
    "The planes w·x + b = 1 and w·x + b = −1 are 2/‖w‖ apart, whatever b is",
    method="The squared distance exceeds the squared margin by a sum of squares.",
    twin="they are 1/‖w‖ apart",
)
def margin_is_plane_gap(twin: bool) -> Steps:
    width = svm.margin() / 2 if twin else svm.margin()
    given = Given(normal, b, x, z, examples=[HARD])
    foot = Named("p", Each((1 - b) * w[j] / square_norm, j < d))
    yield given.show("the upper plane has a point", equal(height(foot), 1))

    upper, lower = equal(height(x), 1), equal(height(z), -1)
    given = given.assuming(upper, lower)
    across = Named("a", Each(x[j] - width * w[j] / norm, j < d))
    yield given.show("a step reaches the lower plane", equal(height(across), -1), upper.gap)
    yield given.show("that step is the margin", equal(apart(x, across), width))
    excess = Sum((z[j] - across[j]) ** 2, j < d) + 4 * (upper.gap - lower.gap) / square_norm
    yield given.show("no two points are nearer", at_least(apart(x, z), width), excess, squared=True)


@law(
    "No point of the plane is nearer to a row than its distance, and one is that near",
    method="Any point but the foot of the perpendicular is farther, by Pythagoras.",
    twin="the distance is |w·x + b|/‖w‖²",
)
def distance_is_least(twin: bool) -> Steps:
    distance = svm.distance()[i] / norm if twin else svm.distance()[i]
    given = Given(X, normal, b, z, examples=[{**HARD, "z": [3, -1]}])
    row = Each(X[i, j], j < d)
    foot = Named("p", Each(row[j] - svm.f[i] * w[j] / square_norm, j < d))
    yield given.show("the foot is on the plane", equal(height(foot), 0, i < n))
    yield given.show("it is that near", equal(apart(row, foot), distance, i < n), squared=True)

    on_plane, farther = equal(height(z), 0), at_least(apart(row, z), distance, i < n)
    excess = Sum((z[j] - foot[j]) ** 2, j < d) - 2 * height(row) * on_plane.gap / square_norm
    yield given.assuming(on_plane).show("no point is nearer", farther, excess, squared=True)
    of_origin = svm.distance(X=Each(0, i < 1, j < d))[0]
    yield given.show("the origin is no exception", equal(svm.origin_distance(), of_origin))


@law(
    "For a perfect classifier, each distance is the signed margin over ‖w‖",
    method="Neither side is negative, and their squares agree because y² = 1.",
    twin="it is so for every classifier",
)
def signed_distance(twin: bool) -> Steps:
    given, margin = Given(X, y, normal, b, examples=[] if twin else [WIDE]), svm.signed_margins()[i]
    given = given if twin else given.assuming(above(margin, 0, i < n))
    yield given.show("the two agree", equal(svm.distance()[i], margin / norm, i < n), squared=True)


@law(
    "Scaling w and b by a positive number keeps the geometric margin",
    twin="scaling w alone keeps it",
)
def scale_invariance(twin: bool) -> Steps:
    scaled = svm.geometric_margin(w=Each(t * w[j], j < d), b=b if twin else t * b)
    yield Given(X, y, normal, b, t).show("it is kept", equal(scaled, svm.geometric_margin()))


@law(
    "After canonical scaling the functional margin is 1, and the geometric margin is 1/‖w‖",
    method="The divisor is positive, so it comes out of the least signed margin.",
    twin="the geometric margin is then 2/‖w‖",
)
def canonical_margin(twin: bool) -> Steps:
    given = Given(X, y, normal, b, examples=[WIDE]).assuming(above(svm.functional_margin(), 0))
    scaled = svm.canonical_scaling()
    plane = {"w": Named("v", Each(scaled[j], j < d)), "b": Named("c", scaled[d])}
    yield given.show("the functional margin", equal(svm.functional_margin(**plane), 1))

    length, geometric = sqrt(Sum(plane["w"][j] ** 2, j < d)), svm.geometric_margin(**plane)
    yield given.show("the geometric margin", equal(geometric, (2 if twin else 1) / length))
    yield given.show("it is half the width", equal(2 * geometric, svm.margin(w=plane["w"])))
    given.recall(extremum_bounds(svm.functional_margin.of(**plane)))
    yield given.show("every signed margin", at_least(svm.signed_margins(**plane)[i], 1, i < n))


@law(
    "The widest margin, the least ‖w‖² and the least ½‖w‖² give one plane",
    method="The three differences are positive multiples of each other, so the three rank all "
    "planes alike. Half way between two feasible planes lies a better one, so the best is unique.",
    twin="the widest margin has the greatest ‖w‖²",
    about=["svm.fit_hard"],
)
def same_optimum(twin: bool) -> Steps:
    given = Given(X, y, normal, b, v.within(nonzero), c, examples=[HARD])
    other_square = Sum(v[j] ** 2, j < d)
    saved = square_norm - other_square if twin else other_square - square_norm
    factor = Named("t", 2 / (norm * sqrt(other_square) * (norm + sqrt(other_square))))
    yield given.show("the factor is positive", above(factor, 0))
    yield given.show("wider means shorter", equal(svm.margin() - svm.margin(w=v), factor * saved))
    this, that = svm.hard_objective(), svm.hard_objective(w=v)
    yield given.show("shorter means a smaller objective", equal(that - this, saved / 2))

    between = Named("h", Each((w[j] + v[j]) / 2, j < d))
    gain = (this + that) / 2 - svm.hard_objective(w=between)
    yield given.show("half way is better", equal(gain, apart(w, v) ** 2 / 8))
    first, second = separates(), separates(w=v, b=c)
    yield given.assuming(first, second).show(
        "half way is feasible",
        separates(w=between, b=(b + c) / 2),
        (first.gap[i] + second.gap[i]) / 2,
    )


# Duality

balance = Sum(alpha[i] * y[i], i < n)
balanced, boxed = equal(balance, 0), at_most(alpha[i], C, i < n)
KKT = (
    "That an optimum has multipliers which meet the KKT conditions, as that of any convex problem "
    "with linear constraints has. They are the hypotheses. The converse is svm.kkt_is_optimal."
)


def separates(but: Expr | int = 0, **plane: object) -> Statement:
    return at_least(svm.signed_margins(**plane)[i], 1 - but, i < n)


def from_multipliers() -> Statement:
    return equal(w[j], svm.weights()[j], j < d)


def dual(rows: Expr | Variable = X, **others: Expr) -> Expr:
    """The dual objective. With another kernel, the rows stand for their feature vectors."""
    return svm.dual_objective(gram=Named("K", kernel.linear(X=rows, Z=rows)), **others)


@law(
    "∂L/∂w = 0 says that w = Σαyx, and ∂L/∂b = 0 says that Σαy = 0",
    twin="∂L/∂w = 0 says that w = −Σαyx",
)
def stationarity(twin: bool) -> Steps:
    given, lagrangian = Given(X, y, w, b, alpha), svm.lagrangian()
    weight = -svm.weights()[j] if twin else svm.weights()[j]
    yield given.show("by w", equal(derivative(lagrangian, w[j]), w[j] - weight, j < d))
    yield given.show("by b", equal(derivative(lagrangian, b), -balance))


@law(
    "With w = Σαyx and Σαy = 0, the Lagrangian is the dual objective",
    method="The two differ by b·Σαy.",
    twin="w = Σαyx is enough",
    about=["svm.fit_hard"],
)
def dual_from_lagrangian(twin: bool) -> Steps:
    given = Given(X, y, b, alpha, examples=[FEASIBLE])
    given = given if twin else given.assuming(balanced)
    yield given.show("the two agree", equal(svm.lagrangian(w=svm.weights()), dual()), -b * balance)


@law(
    "At feasible points, primal − dual is a sum of terms that are not negative, and is 0 exactly "
    "where the KKT conditions hold",
    method="For the soft margin it is ½‖w − Σαyx‖² + Σα(margin − 1 + ξ) + Σ(C − α)ξ, and for the "
    "hard margin the same without ξ. Each KKT condition says that one of those terms is 0.",
    twin="the soft dual is a lower bound without α ≤ C",
    about=["svm.fit_hard", "svm.fit"],
)
def duality(twin: bool) -> Steps:
    given = Given(X, y, w, b, alpha, xi, C, examples=[BEYOND, FEASIBLE, SOFT])
    given = given.assuming(separates(but=xi[i]), balanced)
    products = [alpha[i] * (svm.signed_margins()[i] - 1 + xi[i]), (C - alpha[i]) * xi[i]]
    yield from closes_at_kkt(given if twin else given.assuming(boxed), svm.soft_objective, products)

    given = Given(X, y, w, b, alpha, examples=[FEASIBLE, HARD]).assuming(separates(), balanced)
    yield from closes_at_kkt(given, svm.hard_objective, [svm.complementary_slackness()[i]])


def closes_at_kkt(given: Given, primal: Formula, products: list[Expr]) -> Steps:
    """`products` are each row's multipliers times their constraints."""
    stationary, closed = from_multipliers(), equal(primal(), dual())
    unmet = Each(stationary.gap[j] ** 2, j < d)
    parts = [half * Sum(unmet[j], j < d), *(Sum(product, i < n) for product in products)]
    certificate = sum(parts) - b * balanced.gap
    yield given.show("the dual is a lower bound", at_least(primal(), dual()), certificate)
    slackness = [equal(product, 0, i < n) for product in products]
    yield given.assuming(stationary, *slackness).show("KKT leaves no gap", closed, certificate)

    # Each term is the gap less all the other terms, so without a gap it is not positive.
    given = given.assuming(closed)
    for condition, part in zip(slackness, parts[1:], strict=True):
        others = certificate - part + Sum((1 - Is(r, i)) * condition.gap[r], r < n)
        yield given.show("no gap gives complementary slackness", condition, closed.gap - others)
    others = 2 * (certificate - parts[0]) + Sum((1 - Is(u, j)) * unmet[u], u < d)
    given.step(equal(stationary.gap[j] ** 2, 0, j < d), 2 * closed.gap - others)
    yield given.show("no gap gives stationarity", stationary)


@law(
    "A plane that meets the KKT conditions has no greater objective than any other",
    method="The conditions and objectives are those of svm.fit, with the linear kernel, and of "
    "svm.fit_hard. α(1 − margin) is a lower bound on a row's loss for any plane, and is the loss "
    "for this one. So the other plane's objective is greater by at least ½‖v − w‖².",
    twin="it does so without Σαy = 0",
    about=["svm.fit_hard", "svm.fit"],
)
def kkt_is_optimal(twin: bool) -> Steps:
    hard, soft = problems.fit_hard.statement(), problems.fit.statement()
    lopsided = {"X": [[1], [-3]], "y": [1, -1], "alpha": [1, 0], "b": 0, "v": [0.5], "c": 0.5}
    examples = [lopsided | {"C": 2}, SOFT | {"sample_weight": [0.5, 2, 0, 1, 1]}]
    normal = Named("w", svm.weights())
    own, other = ({w.symbol: normal}, {w.symbol: v.symbol, b.symbol: c.symbol})
    short, other_short = (1 - substitute(svm.signed_margins[i], plane) for plane in (own, other))
    rest = half * Sum((v[j] - normal[j]) ** 2, j < d) - (c - b) * balanced.gap

    def conditions(problem: Problem, *names: str) -> Iterator[Statement]:
        for name in ("box", *["balance"] * (not twin), "complementary_slackness", *names):
            linear = {expansion.kernel.symbol: Str("linear")}
            yield from split(substitute(problem.statement()[name].claim, linear))

    def least(name: str, objective: Expr) -> Statement:
        return at_most(*(Named(name, substitute(objective, plane)) for plane in (own, other)))

    given = Given(X, y, C, sample_weight, alpha, b, v, c, examples=examples)
    given, room = given.assuming(*conditions(problems.fit)), C * sample_weight[i] - alpha[i]
    # A row's weighted hinge loss is α·short, and these two products.
    inside, outside = slackens(given, room, short), slackens(given, alpha[i], -short)
    others = Named("room", room) * Max(other_short, 0) + alpha[i] * Max(-other_short, 0)
    excess = rest + Sum(others + inside.gap[i] + outside.gap[i], i < n)
    yield given.show("the soft margin", least("P", soft.minimise), excess)

    (constraint,) = hard.subject_to
    (feasible,), (rival,) = (split(substitute(constraint, plane)) for plane in (own, other))
    given = Given(X, y, alpha, b, v, c, examples=[lopsided, HARD])
    given = given.assuming(*conditions(problems.fit_hard, "margins"))
    yield given.show("the hard margin: it is feasible", feasible)
    part = given.recall(positive_part(alpha[i], i < n))
    implied = Named("implied", -Indicator(alpha[i] > 0) * short)
    tight = given.step(equal(alpha[i] * short, 0, i < n), short * part.gap[i] - alpha[i] * implied)
    excess = rest + Sum(alpha[i] * rival.gap[i] + tight.gap[i], i < n)
    yield given.assuming(rival).show("it is the best", least("H", hard.minimise), excess)


def slackens(given: Given, factor: Expr, value: Expr) -> Statement:
    """factor·max(value, 0) ≤ 0 in each row, as factor ≥ 0, and factor > 0 implies value ≤ 0."""
    first, second = (given.recall(positive_part(one, i < n)) for one in (factor, value))
    implied, factor = Named("implied", -Indicator(factor > 0) * value), Named("factor", factor)
    chosen = Named("chosen", Indicator(value > 0))
    certificate = chosen * (factor * implied - value * first.gap[i]) - factor * second.gap[i]
    return given.step(at_most(factor * Max(value, 0), 0, i < n), certificate)


@law(
    "At a hard margin's optimum, a row with α > 0 has a signed margin of exactly 1, and ‖w‖² = Σα",
    assumes=KKT,
    method="Complementary slackness is divided by α, and is summed over the rows.",
    twin="½‖w‖² = Σα",
    about=["svm.fit_hard"],
)
def support_on_margin(twin: bool) -> Steps:
    stationary, slackness = from_multipliers(), equal(svm.complementary_slackness()[i], 0, i < n)
    given = Given(X, y, w, b, alpha, examples=[HARD]).assuming(stationary, balanced, slackness)
    support, margin = given.fixing(r < n).assuming(above(alpha[r], 0)), svm.signed_margins()[r]
    yield support.show("on the margin", equal(margin, 1), slackness.gap[r] / alpha[r])
    yield given.show(
        "the norm",
        equal(square_norm / 2 if twin else square_norm, Sum(alpha[i], i < n)),
        Sum(w[j] * stationary.gap[j], j < d) + Sum(slackness.gap[i], i < n) - b * balanced.gap,
    )


@law(
    "At a soft margin's optimum, α = 0, 0 < α < C and α = C give signed margins of at least 1, "
    "exactly 1 and at most 1",
    assumes=KKT,
    method="α < C forces ξ = 0, and α > 0 forces margin = 1 − ξ.",
    twin="α = C gives a signed margin of exactly 1",
    about=["svm.fit"],
)
def soft_kkt(twin: bool) -> Steps:
    feasible, margins = separates(but=xi[i]), svm.signed_margins()
    tight = equal(alpha[i] * (margins[i] - 1 + xi[i]), 0, i < n)
    spent = equal((C - alpha[i]) * xi[i], 0, i < n)
    given = Given(X, y, w, b, alpha, xi, C, examples=[SOFT])
    given = given.assuming(feasible, boxed, tight, spent).fixing(r < n)

    at_zero = given.assuming(equal(alpha[r], 0))
    at_zero.step(equal(xi[r], 0), (spent.gap[r] + alpha[r] * xi[r]) / C)
    yield at_zero.show("outside the margin", at_least(margins[r], 1), feasible.gap[r] - xi[r])

    free = given.assuming(above(alpha[r], 0), below(alpha[r], C))
    free.step(equal(xi[r], 0), spent.gap[r] / boxed.gap[r])
    yield free.show("on it", equal(margins[r], 1), tight.gap[r] / alpha[r] - xi[r])

    at_bound = given.assuming(equal(alpha[r], C))
    at_bound.step(above(alpha[r], 0), C - boxed.gap[r])
    inside = equal(1, margins[r]) if twin else at_most(margins[r], 1)
    yield at_bound.show("inside it", inside, xi[r] - tight.gap[r] / alpha[r])


@law(
    "The soft margin's dual is the hard margin's, with α ≤ C added",
    method="μ holds the multipliers of ξ ≥ 0. From there on, svm.dual_from_lagrangian applies.",
    twin="the bound is α ≤ C/n",
    about=["svm.fit"],
)
def box_from_slack(twin: bool) -> Steps:
    mu = Vector("mu", n, domain=nonnegative)
    constraints = alpha[i] * (svm.signed_margins()[i] - 1 + xi[i]) + mu[i] * xi[i]
    lagrangian = Named("L", svm.soft_objective() - Sum(constraints, i < n))
    given = Given(X, y, w, b, alpha, xi, mu, C, examples=[{**FEASIBLE, "mu": [1, 2, 2]}])

    slope, rest = derivative(lagrangian, xi[r]), (C / n if twin else C) - alpha[r]
    yield given.show("stationary means μ = C − α", equal(slope, rest - mu[r], r < n))
    yield given.assuming(boxed).show("within the box there is such a μ", at_least(rest, 0, r < n))

    stationary = equal(slope, 0, r < n)
    given = given.assuming(stationary)
    yield given.show("such a μ gives the box", boxed, stationary.gap[i] + mu[i])
    same = equal(lagrangian, svm.lagrangian())
    yield given.show("the slack drops out", same, Sum(stationary.gap[i] * xi[i], i < n))


@law(
    "The best ξ is the slack, so the soft margin and the hinge objective have one optimum",
    method="Every feasible ξ is at least the slack, in each row.",
    twin="the best ξ is 1 − margin",
    about=["svm.fit"],
)
def hinge_equivalence(twin: bool) -> Steps:
    margin, hinge = svm.signed_margins()[i], svm.hinge_objective()
    best = Each(1 - margin, i < n) if twin else svm.slack()
    given = Given(X, y, w, b, xi, C, examples=[FEASIBLE, SOFT])
    yield given.show("it is not negative", at_least(best[i], 0, i < n))
    yield given.show("it is enough", separates(but=best[i]), Max(margin - 1, 0))
    yield given.show("it gives the hinge objective", equal(svm.soft_objective(xi=best), hinge))

    feasible = separates(but=xi[i])
    excess = C * Sum(Min(xi[i], feasible.gap[i]), i < n)
    no_better = at_least(svm.soft_objective(), hinge)
    yield given.assuming(feasible).show("no feasible ξ does better", no_better, excess)


@law(
    "An optimal (α, b) stays optimal without the rows that have α = 0",
    assumes=KKT,
    method="Z holds those rows, whose margins are at least 1 by svm.soft_kkt. Dropping them "
    "changes nothing, so the gap of svm.duality stays 0. A refit may still pick another b.",
    twin="rows with α = 0 can be dropped wherever they lie",
    about=["svm.fit"],
)
def support_only(twin: bool) -> Steps:
    Z, y_Z = Matrix("Z", m, d), Vector("y_Z", m, domain=y.domain)

    def joined(name: str, first: Expr, second: Expr, *ranges: Expr) -> Expr:
        element = Indicator(r < m) * first + Indicator(r >= m) * second
        return Named(name, Each(element, r < m + n, *ranges))

    rows = joined("X", Z[r, j], X[r - m, j], j < d)
    labels, multipliers = joined("y", y_Z[r], y[r - m]), joined("alpha", 0, alpha[r - m])
    every = {"y": labels, "alpha": multipliers}
    example = {**SOFT, "Z": [[0, -1], [5, 5]], "y_Z": [-1, 1]}
    given = Given(X, y, Z, y_Z, w, b, alpha, C, x, examples=[example])

    yield given.show("the balance", equal(Sum(multipliers[r] * labels[r], r < m + n), balance))
    yield given.show("the normal", equal(svm.weights(X=rows, **every)[j], svm.weights()[j], j < d))
    yield given.show("the dual", equal(dual(rows, **every), dual()))
    cross = Named("k", kernel.linear(X=rows, Z=Each(x[j], q < 1, j < d)))
    by_weights = Sum(svm.weights()[j] * x[j], j < d) + b
    yield given.show("a decision", equal(svm.decision(cross=cross, **every)[0], by_weights))
    if not twin:
        given = given.assuming(at_least(svm.signed_margins(X=Z, y=y_Z)[q], 1, q < m))
    primal = svm.hinge_objective(X=rows, y=labels)
    yield given.show("the primal", equal(primal, svm.hinge_objective()))


@law(
    "The hinge objective over C is Σ hinge + ½λ‖w‖², with λ = 1/C", twin="λ = C", about=["svm.fit"]
)
def c_is_inverse_lambda(twin: bool) -> Steps:
    strength = Named("lambda", C if twin else 1 / C)
    penalised = Sum(svm.hinge_loss(z=svm.f)[i], i < n) + half * strength * square_norm
    yield Given(X, y, w, b, C).show("the two agree", equal(svm.hinge_objective() / C, penalised))
