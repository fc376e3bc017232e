"""A plane w·x + b = 0, its margins, and the primal and dual objectives."""

from sympy import sqrt

from mlcanon.spec.catalogue.entries import Formula
from mlcanon.spec.catalogue.fitting import X
from mlcanon.spec.catalogue.judged import Requirement
from mlcanon.spec.evaluation.oracle import evaluate
from mlcanon.spec.language.domains import nonnegative, nonzero, positive, reals, signs, symmetric
from mlcanon.spec.language.nodes import (
    Abs,
    Each,
    Indicator,
    Is,
    Max,
    MinOver,
    Named,
    Sign,
    Sum,
    half,
)
from mlcanon.spec.language.symbols import d, i, j, m, n, q, r
from mlcanon.spec.language.variables import Matrix, Scalar, Vector

y = Vector("y", n, domain=signs)
w = Vector("w", d, domain=reals.measured(-1))
normal = w.within(nonzero.measured(-1))
b = Scalar("b")
alpha = Vector("alpha", n, domain=nonnegative.measured(-2))
xi = Vector("xi", n, domain=nonnegative)
C = Scalar("C", domain=positive.measured(-2))
z = Vector("z", n, domain=reals.measured(1))
gram = Matrix("gram", n, n, domain=symmetric.measured(2))
cross = Matrix("cross", n, m, domain=reals.measured(2))

square_norm = Sum(w[j] ** 2, j < d)
norm = sqrt(square_norm)
f = Named("f", Each(Sum(w[j] * X[i, j], j < d) + b, i < n))

# Geometry

distance = Formula(
    "svm.distance",
    "Distance of each row from the plane",
    inputs=[X, normal, b],
    value=Each(Abs(f[i]) / norm, i < n),
    mistakes={
        "no absolute value": f[i] / norm,
        "b outside the absolute value": (Abs(f[i] - b) + b) / norm,
        "norm squared": Abs(f[i]) / square_norm,
    },
)

origin_distance = Formula(
    "svm.origin_distance",
    "Distance of the origin from the plane",
    inputs=[normal, b],
    value=Abs(b) / norm,
    mistakes={"no absolute value": b / norm},
)

signed_margins = Formula(
    "svm.signed_margins",
    "Signed margin of each row",
    inputs=[X, y, w, b],
    value=Each(y[i] * f[i], i < n),
    mistakes={"b subtracted": y[i] * (f[i] - 2 * b)},
    note="A perfect classifier has every signed margin above 0. At least 0 is not enough: "
    "w = 0 and b = 0 meet that.",
)

M = Named("M", signed_margins.value)

functional_margin = Formula(
    "svm.functional_margin",
    "The least signed margin",
    inputs=[X, y, w, b],
    value=MinOver(M[i], i < n),
    mistakes={"labels ignored": MinOver(Abs(f[i]), i < n)},
    note="Every signed margin is at least this one, and one of them equals it.",
)

least = Named("epsilon", functional_margin.value)

geometric_margin = Formula(
    "svm.geometric_margin",
    "The functional margin as a distance",
    inputs=[X, y, normal, b],
    value=least / norm,
    mistakes={"labels ignored": MinOver(Abs(f[i]), i < n) / norm},
)


canonical_scaling = Formula(
    "svm.canonical_scaling",
    "The same plane with a functional margin of 1: w, then b",
    inputs=[X, y, normal, b],
    value=Each((Indicator(j < d) * w[j] + Is(j, d) * b) / least, j < d + 1),
    mistakes={"b not scaled": Indicator(j < d) * w[j] / least + Is(j, d) * b},
    requires=[Requirement("the plane separates the data", lambda v: bool(evaluate(least, v) > 0))],
)

margin = Formula(
    "svm.margin",
    "Width of the margin under canonical scaling",
    inputs=[normal],
    value=2 / norm,
    conventions={"half the width": 1 / norm},
    mistakes={"norm squared": 2 / square_norm},
)

# The hard margin and its dual

hard_objective = Formula(
    "svm.hard_objective",
    "What the hard margin minimises",
    inputs=[w],
    value=half * square_norm,
    mistakes={"no half": square_norm, "norm not squared": half * norm},
    note="Minimising the norm or its square gives the same plane, but another value, and the "
    "square without the half doubles the multipliers.",
)

complementary_slackness = Formula(
    "svm.complementary_slackness",
    "Each multiplier times its constraint, which is 0 at the optimum",
    inputs=[X, y, w, b, alpha],
    value=Each(alpha[i] * (M[i] - 1), i < n),
)

lagrangian = Formula(
    "svm.lagrangian",
    "Lagrangian of the hard margin",
    inputs=[X, y, w, b, alpha],
    value=half * square_norm - Sum(alpha[i] * (M[i] - 1), i < n),
    mistakes={
        "no half": square_norm - Sum(alpha[i] * (M[i] - 1), i < n),
        "constraints added": half * square_norm + Sum(alpha[i] * (M[i] - 1), i < n),
    },
)

weights = Formula(
    "svm.weights",
    "The normal vector from the multipliers",
    inputs=[X, y, alpha],
    value=Each(Sum(alpha[i] * y[i] * X[i, j], i < n), j < d),
    mistakes={"labels ignored": Sum(alpha[i] * X[i, j], i < n)},
)

quadratic = Sum(alpha[i] * alpha[r] * y[i] * y[r] * gram[i, r], i < n, r < n)

dual_objective = Formula(
    "svm.dual_objective",
    "What the dual maximises",
    inputs=[gram, y, alpha],
    value=Sum(alpha[i], i < n) - half * quadratic,
    mistakes={"no half": Sum(alpha[i], i < n) - quadratic},
    conventions={"negated": half * quadratic - Sum(alpha[i], i < n)},
    note="It is maximised over alpha ≥ 0 with Σ alpha·y = 0. Without those it is no bound.",
)

# The soft margin

hinge_loss = Formula(
    "svm.hinge_loss",
    "Hinge loss of each score",
    inputs=[z, y],
    value=Each(Max(0, 1 - y[i] * z[i]), i < n),
    mistakes={"squared": Max(0, 1 - y[i] * z[i]) ** 2, "no margin": Max(0, -y[i] * z[i])},
)

slack = Formula(
    "svm.slack",
    "How far each row falls short of the margin",
    inputs=[X, y, w, b],
    value=hinge_loss.of(z=f),
    mistakes={"negative slack": Each(1 - M[i], i < n)},
)

soft_objective = Formula(
    "svm.soft_objective",
    "What the soft margin minimises",
    inputs=[w, xi, C],
    value=half * square_norm + C * Sum(xi[i], i < n),
    mistakes={
        "no half": square_norm + C * Sum(xi[i], i < n),
        "mean slack": half * square_norm + C * Sum(xi[i], i < n) / n,
    },
    note="It is minimised over xi ≥ 0 with each signed margin at least 1 − xi.",
)

loss = Named("xi", slack.value)

hinge_objective = Formula(
    "svm.hinge_objective",
    "The soft margin's objective without constraints",
    inputs=[X, y, w, b, C],
    value=soft_objective.of(xi=loss),
    conventions={"b penalised": half * (square_norm + b**2) + C * Sum(loss[i], i < n)},
    mistakes={
        "no half": square_norm + C * Sum(loss[i], i < n),
        "mean slack": half * square_norm + C * Sum(loss[i], i < n) / n,
        "negative slack": half * square_norm + C * Sum(1 - M[i], i < n),
        "loss left out": half * square_norm,
    },
)

# Prediction

score = Sum(alpha[i] * y[i] * cross[i, q], i < n)

decision = Formula(
    "svm.decision",
    "Decision value of each query; cross[i, q] is the kernel of row i and query q",
    inputs=[cross, y, alpha, b],
    value=Each(score + b, q < m),
    mistakes={"b left out": score},
    conventions={"b is rho": score - b},
)


classify = Formula(
    "svm.classify",
    "Sign of the decision; at 0 both signs are right",
    inputs=[cross, y, alpha, b],
    value=Each(Sign(score + b), q < m),
    mistakes={"b left out": Sign(score)},
    conventions={"b is rho": Sign(score - b)},
)
