"""The losses of scores F, and the parts of one round."""

from dataclasses import replace

from sympy import Expr, S, exp, log

from mlcanon.spec.catalogue.entries import Formula
from mlcanon.spec.catalogue.fitting import sample_weight
from mlcanon.spec.catalogue.judged import Requirement
from mlcanon.spec.language.domains import (
    exponents,
    flag,
    groups,
    nonnegative,
    one_of,
    reals,
    targets,
    two_classes,
)
from mlcanon.spec.language.nodes import (
    Abs,
    Between,
    Cases,
    Each,
    Indicator,
    Is,
    Max,
    Min,
    Named,
    Sum,
)
from mlcanon.spec.language.symbols import K, i, k, n, u
from mlcanon.spec.language.variables import Matrix, Scalar, Variable, Vector

LOSSES = ("squared_error", "absolute_error", "log_loss")
word = Scalar("loss", domain=one_of(*LOSSES))
classifies = word.says("log_loss")


def by_task(regression: Variable, classification: Variable) -> list[Variable]:
    return [regression.only(lambda values: not classifies(values)), classification.only(classifies)]


outcomes = replace(two_classes, text=flag.text, contains=flag.contains)
changes = reals.measured(1, "targets")

y, F = Vector("y", n, domain=targets), Vector("F", n, domain=targets)
h, step = Vector("h", n, domain=changes), Scalar("step")
# Log-odds grow with the features, and no offset leaves their loss alone.
log_odds = F.within(reals.measured(1))
truths = by_task(y, y.within(outcomes))
scored = [*truths, *by_task(F, log_odds)]

# Losses


extreme = [*truths, *by_task(F.with_traits("close_fit"), log_odds.with_traits("large_exponents"))]

gap = y[i] - F[i]
cross_entropy = log(1 + exp(F[i])) - y[i] * F[i]


def total(squared: Expr = gap**2 / 2, logistic: Expr = cross_entropy, weight: Expr = 1) -> Expr:
    of_row = Cases(word, squared_error=squared, absolute_error=Abs(gap), log_loss=logistic)
    return Sum(weight * of_row, i < n)


loss = Formula(
    "gboost.loss",
    "Total loss of the scores F, which for log_loss are log-odds",
    inputs=[*extreme, word],
    value=total(),
    conventions={"mean": total() / n, "no half": total(gap**2), "mean, no half": total(gap**2) / n},
    mistakes={"labels taken for signs": total(logistic=log(1 + exp(-y[i] * F[i])))},
)

sign = Indicator(y[i] > F[i]) - Indicator(y[i] < F[i]) + Is(y[i], F[i]) * Between(-1, 1)


def descent(squared: Expr = gap) -> Expr:
    surprise = y[i] - 1 / (1 + exp(-F[i]))
    return Cases(word, squared_error=squared, absolute_error=sign, log_loss=surprise)


downhill = descent()

residuals = Formula(
    "gboost.residuals",
    "Minus the loss's derivative by each score",
    inputs=[*extreme, word],
    value=Each(downhill, i < n),
    conventions={"no half": descent(2 * gap)},
    mistakes={"sign lost": -downhill, "y - F for every loss": gap},
    note="At the kink of absolute_error every subgradient is right.",
)

# One round

wanted = Vector("residuals", n, domain=changes)
misfit = Sum((wanted[i] - h[i]) ** 2, i < n)

learner_objective = Formula(
    "gboost.learner_objective",
    "What a round's learner h minimises, whatever the loss is",
    inputs=[wanted, h.with_traits("close_fit")],
    value=misfit,
    conventions={"mean": misfit / n, "halved": misfit / 2},
)

update = Formula(
    "gboost.update",
    "The scores after a step along h",
    inputs=[F, h, step],
    value=Each(F[i] + step * h[i], i < n),
    mistakes={"step subtracted": F[i] - step * h[i]},
)

# The step of one leaf, from its rows

w, scores, label = (
    sample_weight,
    Matrix("F", n, K, domain=replace(exponents, measure=None)),
    Vector("y", n, domain=groups(K)),
)
p = Named("p", Each(exp(scores[i, k]) / Sum(exp(scores[i, u]), u < K), i < n, k < K))
pull = Sum(w[i] * (Is(label[i], k) - p[i, k]), i < n)
newton = pull / Sum(w[i] * p[i, k] * (1 - p[i, k]), i < n)

softmax_step = Formula(
    "gboost.softmax_step",
    "Friedman's step for each class in a leaf, under the softmax of the scores",
    inputs=[label, scores, w],
    value=Each((K - 1) / K * newton, k < K),
    conventions={"no factor": newton},
    mistakes={"mean residual": pull / Sum(w[i], i < n)},
    requires=[Requirement("there are two classes or more", lambda values: values["K"] > 1)],
    note="It is Newton's step on the Hessian's diagonal, shortened because all K scores move at "
    "once. Each class has its own tree, fitted to the residuals [y = k] − p.",
)

median, delta = (
    Scalar("median", domain=changes),
    Scalar("delta", domain=nonnegative.measured(1, "targets")),
)


def huber(centre: Expr) -> Expr:
    near = Max(-delta.symbol, Min(wanted[i] - centre, delta.symbol))
    return centre + Sum(w[i] * near, i < n) / Sum(w[i], i < n)


huber_step = Formula(
    "gboost.huber_step",
    "Friedman's step for a leaf under Huber's loss, from the median of its residuals y − F",
    inputs=[wanted, median, delta, w],
    value=huber(median.symbol),
    mistakes={"cut off about 0": huber(S.Zero)},
    note="The tree is fitted to y − F cut off at ±delta, which is this step for one row from a "
    "median of 0. Each round takes for delta a metric.quantile of |y − F|.",
)
