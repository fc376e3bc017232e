"""How the primal, the dual and the KKT conditions fit together. The margins' laws come first."""

from sympy import Expr

from mlcanon.spec.catalogue.laws import Steps, law
from mlcanon.spec.kernel import formulas as kernel
from mlcanon.spec.language.domains import nonnegative
from mlcanon.spec.language.nodes import Each, Indicator, Is, Max, Min, Sum, half
from mlcanon.spec.language.symbols import d, i, j, m, n, q, r, u
from mlcanon.spec.language.variables import Matrix, Vector
from mlcanon.spec.proving import Given, above, at_least, at_most, below, derivative, equal
from mlcanon.spec.svm import formulas as svm
from mlcanon.spec.svm import margin_laws  # noqa: F401 (importing it registers its laws)
from mlcanon.spec.svm.formulas import C, X, alpha, b, square_norm, w, xi, y

# Optima with the plane x₀ + x₁ = 2. The soft one adds two rows that contradict each other.
HARD = {"X": [[1, 0], [2, 1], [4, 1]], "y": [-1, 1, 1], "alpha": [1, 1, 0], "w": [1, 1], "b": -2}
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

balanced = equal(Sum(alpha[i] * y[i], i < n), 0)
boxed = at_most(alpha[i], C, i < n)


def dual(rows: Expr = X.whole, **others: Expr) -> Expr:
    """The dual objective. With another kernel, the rows stand for their feature vectors."""
    return svm.dual_objective.of(gram=kernel.linear.of(X=rows, Z=rows), **others)


@law(
    "svm.stationarity",
    "∂L/∂w = 0 says that w = Σαyx, and ∂L/∂b = 0 says that Σαy = 0",
    proof="all sizes",
    method="The Lagrangian is differentiated under its sums.",
    twin="∂L/∂w = 0 says that w = −Σαyx",
)
def stationarity(twin: bool) -> Steps:
    given, lagrangian = Given(X, y, w, b, alpha), svm.lagrangian.value
    weight = -svm.weights[j] if twin else svm.weights[j]
    yield given.show("by w", equal(derivative(lagrangian, w[j]), w[j] - weight, j < d))
    yield given.show("by b", equal(derivative(lagrangian, b), -balanced.left))


@law(
    "svm.dual_from_lagrangian",
    "With w = Σαyx and Σαy = 0, the Lagrangian is the dual objective",
    proof="all sizes",
    method="After the substitution for w, the two differ by b·Σαy.",
    twin="w = Σαyx is enough",
)
def dual_from_lagrangian(twin: bool) -> Steps:
    given = Given(X, y, b, alpha, examples=[FEASIBLE])
    given = given if twin else given.assuming(balanced)
    at_weights = svm.lagrangian.of(w=svm.weights.value)
    yield given.show("the two agree", equal(at_weights, dual()), -b * balanced.gap)


@law(
    "svm.duality",
    "At feasible points, primal − dual is a sum of terms that are not negative, and is 0 exactly "
    "where the KKT conditions hold",
    proof="all sizes",
    method="For the soft margin it is ½‖w − Σαyx‖² + Σα(margin − 1 + ξ) + Σ(C − α)ξ, and for the "
    "hard margin the same without ξ. Each KKT condition says that one of those terms is 0.",
    twin="the soft dual is a lower bound without α ≤ C",
)
def duality(twin: bool) -> Steps:
    feasible = at_least(svm.signed_margins[i], 1 - xi[i], i < n)
    given = Given(X, y, w, b, alpha, xi, C, examples=[BEYOND, FEASIBLE, SOFT])
    given = (
        given.assuming(feasible, balanced) if twin else given.assuming(feasible, balanced, boxed)
    )
    products = [alpha[i] * feasible.gap[i], boxed.gap[i] * xi[i]]
    yield from gap_closes_at_kkt(given, svm.soft_objective.value - dual(), products)

    feasible = at_least(svm.signed_margins[i], 1, i < n)
    given = Given(X, y, w, b, alpha, examples=[FEASIBLE, HARD]).assuming(feasible, balanced)
    products = [alpha[i] * feasible.gap[i]]
    yield from gap_closes_at_kkt(given, svm.hard_objective.value - dual(), products)


def gap_closes_at_kkt(given: Given, gap: Expr, products: list[Expr]) -> Steps:
    """`products` are each row's multipliers times their constraints."""
    unmet = Each((w[j] - svm.weights[j]) ** 2, j < d)
    parts = [half * Sum(unmet[j], j < d), *(Sum(product, i < n) for product in products)]
    certificate = sum(parts) - b * balanced.gap
    yield given.show("the dual is a lower bound", at_least(gap, 0), certificate)

    stationary = equal(w[j], svm.weights[j], j < d)
    slackness = [equal(product, 0, i < n) for product in products]
    closed = equal(gap, 0)
    yield given.assuming(stationary, *slackness).show("KKT leaves no gap", closed, certificate)

    # Each term is the gap less all the other terms, so without a gap it is not positive.
    given = given.assuming(closed)
    for condition, part in zip(slackness, parts[1:], strict=True):
        others = certificate - part + Sum((1 - Is(r, i)) * condition.gap[r], r < n)
        yield given.show("no gap gives complementary slackness", condition, closed.gap - others)
    others = 2 * (certificate - parts[0]) + Sum((1 - Is(u, j)) * unmet[u], u < d)
    no_square = equal(stationary.gap[j] ** 2, 0, j < d)
    yield given.show("no gap leaves no square", no_square, 2 * closed.gap - others)
    yield given.show("no gap gives stationarity", stationary)


@law(
    "svm.support_on_margin",
    "At a hard margin's optimum, a row with α > 0 has a signed margin of exactly 1, and ‖w‖² = Σα",
    proof="all sizes",
    method="Complementary slackness is divided by α, and is summed over the rows.",
    twin="½‖w‖² = Σα",
)
def support_on_margin(twin: bool) -> Steps:
    stationary = equal(w[j], svm.weights[j], j < d)
    slackness = equal(svm.complementary_slackness[i], 0, i < n)
    given = Given(X, y, w, b, alpha, examples=[HARD]).assuming(stationary, balanced, slackness)
    support = given.fixing(r < n).assuming(above(alpha[r], 0))
    yield support.show(
        "on the margin", equal(svm.signed_margins[r], 1), slackness.gap[r] / alpha[r]
    )
    yield given.show(
        "the norm",
        equal(square_norm / 2 if twin else square_norm, Sum(alpha[i], i < n)),
        Sum(w[j] * stationary.gap[j], j < d) + Sum(slackness.gap[i], i < n) - b * balanced.gap,
    )


@law(
    "svm.soft_kkt",
    "At a soft margin's optimum, α = 0, 0 < α < C and α = C give signed margins of at least 1, "
    "exactly 1 and at most 1",
    proof="all sizes",
    method="From the KKT conditions: α < C forces ξ = 0, and α > 0 forces margin = 1 − ξ.",
    twin="α = C gives a signed margin of exactly 1",
)
def soft_kkt(twin: bool) -> Steps:
    feasible = at_least(svm.signed_margins[i], 1 - xi[i], i < n)
    tight = equal(alpha[i] * feasible.gap[i], 0, i < n)
    spent = equal(boxed.gap[i] * xi[i], 0, i < n)
    given = Given(X, y, w, b, alpha, xi, C, examples=[SOFT])
    given = given.assuming(feasible, boxed, tight, spent).fixing(r < n)
    margin = svm.signed_margins[r]

    at_zero = given.assuming(equal(alpha[r], 0))
    yield at_zero.show("α = 0: no slack", equal(xi[r], 0), (spent.gap[r] + alpha[r] * xi[r]) / C)
    yield at_zero.show("α = 0", at_least(margin, 1), feasible.gap[r] - xi[r])

    free = given.assuming(above(alpha[r], 0), below(alpha[r], C))
    yield free.show("0 < α < C: no slack", equal(xi[r], 0), spent.gap[r] / boxed.gap[r])
    yield free.show("0 < α < C", equal(margin, 1), tight.gap[r] / alpha[r] - xi[r])

    at_bound = given.assuming(equal(alpha[r], C))
    yield at_bound.show("α = C: it is positive", above(alpha[r], 0), C - boxed.gap[r])
    inside = (equal if twin else at_least)(1, margin)
    yield at_bound.show("α = C", inside, xi[r] - tight.gap[r] / alpha[r])


@law(
    "svm.box_from_slack",
    "The soft margin's dual is the hard margin's, with α ≤ C added",
    proof="all sizes",
    method="With multipliers μ ≥ 0 for ξ ≥ 0, the Lagrangian is stationary in ξ where μ = C − α, "
    "which can be had just when α ≤ C. There it is the hard margin's Lagrangian.",
    twin="the bound is α ≤ C/n",
)
def box_from_slack(twin: bool) -> Steps:
    mu = Vector("mu", n, domain=nonnegative)
    constraints = alpha[i] * (svm.signed_margins[i] - 1 + xi[i]) + mu[i] * xi[i]
    lagrangian = svm.soft_objective.value - Sum(constraints, i < n)
    example = {**FEASIBLE, "mu": [1, 2, 2]}
    given = Given(X, y, w, b, alpha, xi, mu, C, examples=[example])

    stationary = equal(derivative(lagrangian, xi[r]), 0, r < n)
    rest = (C / n if twin else C) - alpha[r]
    yield given.show("stationary means μ = C − α", equal(stationary.gap[r], rest - mu[r], r < n))
    yield given.assuming(boxed).show("within the box there is such a μ", at_least(rest, 0, r < n))

    given = given.assuming(stationary)
    yield given.show("such a μ gives the box", boxed, stationary.gap[i] + mu[i])
    same = equal(lagrangian, svm.lagrangian.value)
    yield given.show("the slack drops out", same, Sum(stationary.gap[i] * xi[i], i < n))
    at_weights = svm.lagrangian.of(w=svm.weights.value)
    yield given.assuming(balanced).show("the dual", equal(at_weights, dual()), -b * balanced.gap)


@law(
    "svm.hinge_equivalence",
    "The best ξ is the slack, so the soft margin and the hinge objective have one optimum",
    proof="all sizes",
    method="The slack is a feasible ξ, at which the two objectives agree, and every feasible ξ is "
    "at least the slack in each row.",
    twin="the best ξ is 1 − margin",
)
def hinge_equivalence(twin: bool) -> Steps:
    margin = svm.signed_margins[i]
    best = Each(1 - margin, i < n) if twin else svm.slack.value
    given = Given(X, y, w, b, xi, C, examples=[FEASIBLE, SOFT])
    yield given.show("it is not negative", at_least(best[i], 0, i < n))
    yield given.show("it is enough", at_least(margin, 1 - best[i], i < n), Max(margin - 1, 0))
    hinge = svm.hinge_objective.value
    yield given.show("it gives the hinge objective", equal(svm.soft_objective.of(xi=best), hinge))

    feasible = at_least(margin, 1 - xi[i], i < n)
    yield given.assuming(feasible).show(
        "no feasible ξ does better",
        at_least(svm.soft_objective.value, hinge),
        C * Sum(Min(xi[i], feasible.gap[i]), i < n),
    )


@law(
    "svm.support_only",
    "An optimal (α, b) stays optimal without the rows that have α = 0",
    proof="all sizes",
    method="Put those rows first. Their margins are at least 1, by svm.soft_kkt. Then dropping "
    "them changes neither Σαy, w, a decision, the dual nor the primal, so the gap stays 0, which "
    "is optimality by svm.duality. A refit may still pick another b.",
    twin="rows with α = 0 can be dropped wherever they lie",
)
def support_only(twin: bool) -> Steps:
    Z, y_Z, query = Matrix("Z", m, d), Vector("y_Z", m, domain=y.domain), Vector("x", d)

    def joined(first: Expr, second: Expr) -> Expr:
        return Indicator(r < m) * first + Indicator(r >= m) * second

    rows = Each(joined(Z[r, j], X[r - m, j]), r < m + n, j < d)
    labels = Each(joined(y_Z[r], y[r - m]), r < m + n)
    multipliers = Each(joined(0, alpha[r - m]), r < m + n)
    every = {"y": labels, "alpha": multipliers}
    example = {**SOFT, "Z": [[0, -1], [5, 5]], "y_Z": [-1, 1], "x": [3, 1]}
    given = Given(X, y, Z, y_Z, w, b, alpha, C, query, examples=[example])

    yield given.show("Σαy", equal(Sum(multipliers[r] * labels[r], r < m + n), balanced.left))
    yield given.show("w", equal(svm.weights.of(X=rows, **every)[j], svm.weights[j], j < d))
    yield given.show("the dual", equal(dual(rows, **every), dual()))
    cross = kernel.linear.of(X=rows, Z=Each(query[j], q < 1, j < d))
    by_weights = Sum(svm.weights[j] * query[j], j < d) + b
    yield given.show("a decision", equal(svm.decision.of(cross=cross, **every)[0], by_weights))

    if not twin:
        margins = svm.signed_margins.of(X=Z.whole, y=y_Z.whole)
        given = given.assuming(at_least(margins[q], 1, q < m))
    primal = svm.hinge_objective.of(X=rows, y=labels)
    yield given.show("the primal", equal(primal, svm.hinge_objective.value))


@law(
    "svm.c_is_inverse_lambda",
    "The hinge objective over C is Σ hinge + ½λ‖w‖², with λ = 1/C",
    proof="all sizes",
    method="The two sides have one normal form.",
    twin="λ = C",
)
def c_is_inverse_lambda(twin: bool) -> Steps:
    strength = C if twin else 1 / C
    penalised = Sum(svm.hinge_loss.of(z=svm.f)[i], i < n) + half * strength * square_norm
    yield Given(X, y, w, b, C).show(
        "the two agree", equal(svm.hinge_objective.value / C, penalised)
    )
