"""Regression: the soft margin, with a tube of half-width ε in place of the two half-spaces.

Each row has two constraints, of which at most one binds. α is the difference of their multipliers.
"""

from dataclasses import replace

from sympy import Implies

from mlcanon.spec.catalogue.fitting import sample_weight
from mlcanon.spec.catalogue.statement import Condition, Statement, at_minimum, equals
from mlcanon.spec.language.domains import nonnegative, targets
from mlcanon.spec.language.nodes import Abs, Each, Indicator, Is, Max, MaxOver, Named, Sum, half
from mlcanon.spec.language.statements import Eq, ForAll, Scaled
from mlcanon.spec.language.symbols import i, m, n, q, r, u
from mlcanon.spec.language.variables import Scalar, Vector
from mlcanon.spec.svm.expansion import C, kernelised, largest
from mlcanon.spec.svm.formulas import b, f, hard_objective, w

y = Vector("y", n, domain=targets)
epsilon = Scalar("epsilon", domain=nonnegative.measured(1, "targets"))
alpha = Vector("alpha", n)

K, cap = kernelised.gram, C * sample_weight[i]
R = Named("R", Each(y[i] - Sum(alpha[r] * K[r, i], r < n) - b, i < n))
predicted = Each(Sum(alpha[i] * kernelised.cross[i, q], i < n) + b, q < m)

# What a tolerance is a share of. For a residual that is the range of y with the tube's half-width,
# or y itself where both are 0.
_weighed = Indicator(sample_weight[r] > 0) * Indicator(sample_weight[u] > 0)
_range = MaxOver(_weighed * (y[r] - y[u]), r < n, u < n) + epsilon
unit = Named("unit", _range + Is(_range, 0) * (1 + MaxOver(Abs(y[r]), r < n)))
# Every α may be 0, so its scale also holds what would reach a bound or move a residual by a unit.
_most = C * MaxOver(sample_weight[r], r < n)
_usual = largest + _most * unit / (unit + _most * MaxOver(K[r, r], r < n))


def tube() -> Statement:
    box = ForAll(i < n, Scaled(Abs(alpha[i]) <= cap, _usual))
    balance = Scaled(Eq(Sum(alpha[i], i < n), 0), Sum(Abs(alpha[i]), i < n) + _usual)
    slackness = ForAll(
        i < n,
        Implies(Scaled(alpha[i] > 0, _usual), Scaled(R[i] >= epsilon, unit))
        & Implies(Scaled(alpha[i] < cap, _usual), Scaled(R[i] <= epsilon, unit))
        & Implies(Scaled(alpha[i] < 0, _usual), Scaled(R[i] <= -epsilon, unit))
        & Implies(Scaled(alpha[i] > -cap, _usual), Scaled(R[i] >= -epsilon, unit)),
    )
    # Primal − dual, as a sum of terms that are not negative within the box.
    term = cap * Max(0, Abs(R[i]) - epsilon) + epsilon * Abs(alpha[i]) - alpha[i] * R[i]
    at_stake = Sum((Abs(alpha[i]) + cap) * unit + _usual * Abs(Abs(R[i]) - epsilon), i < n)
    gains = Sum(y[i] * alpha[i] - epsilon * Abs(alpha[i]), i < n)
    dual = gains - half * Sum(alpha[i] * alpha[r] * K[i, r], i < n, r < n)
    return Statement(
        minimise=hard_objective.value + Sum(cap * Max(0, Abs(y[i] - f[i]) - epsilon), i < n),
        over=[w, b],
        dual=Statement([], maximise=dual, over=[alpha], subject_to=[box, balance]),
        conditions=[
            Condition("box", "the box |α| ≤ C·weight", box),
            Condition("balance", "Σα = 0", balance),
            Condition(
                "complementary_slackness",
                "complementary slackness (KKT): α is 0 inside the tube, C·weight above it and "
                "−C·weight below it",
                slackness,
            ),
            Condition(
                "duality_gap",
                "there is no duality gap",
                Scaled(Named("gap", Sum(term, i < n)) <= 0, at_stake),
            ),
            replace(
                at_minimum("b", "b lies in the optimal interval", b.symbol),
                detail="These are the b that meet complementary slackness at an optimal α.",
            ),
            equals("predictions", "Σα·K(x, query) + b", predicted),
        ],
    )
