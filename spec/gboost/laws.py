"""The residuals are the loss's slope, and each of boosting's minimisers is one."""

from sympy import Expr, exp, log

from mlcanon.spec.catalogue.laws import Steps, law
from mlcanon.spec.gboost import formulas as gboost
from mlcanon.spec.gboost.formulas import LOSSES, F, h, step, y
from mlcanon.spec.language.domains import positive, two_classes
from mlcanon.spec.language.nodes import Each, Indicator, Is, Max, Named, Sum
from mlcanon.spec.language.symbols import i, n, r
from mlcanon.spec.language.variables import Scalar, Variable
from mlcanon.spec.proving import Given, above, at_least, at_most, derivative, equal
from mlcanon.spec.proving.facts import exp_above_tangent, positive_part


@law(
    "gboost.residual_is_derivative",
    "Away from kinks, the residuals are minus the loss's derivative by each score",
    proof="all sizes",
    method="For each loss the two have one normal form: for absolute_error, on either side of its "
    "kink.",
    twin="they are the derivative itself",
)
def residual_is_derivative(twin: bool) -> Steps:
    anywhere = Given(y, F).fixing(r < n)
    for word in LOSSES:
        slope = derivative(gboost.loss.of(loss=word), F[r], away_from_kinks=True)
        statement = equal(gboost.residuals.of(loss=word)[r], slope if twin else -slope)
        if word == "absolute_error":
            yield anywhere.assuming(above(y[r], F[r])).show(f"{word}, below y", statement)
            yield anywhere.assuming(above(F[r], y[r])).show(f"{word}, above y", statement)
        else:
            yield anywhere.show(word, statement)


def total(word: str, score: Expr, target: Variable = y) -> Expr:
    return gboost.loss.of(y=target, F=Each(score, i < n), loss=word)


def above_tangent(given: Given, word: str, at: Expr, to: Expr, sense: int = 1) -> Expr:
    """How far row i's loss at one score lies above its tangent at another, in a form that is ≥ 0.

    At the kink of absolute_error, `sense` is the slope of the tangent.
    """
    if word == "squared_error":
        return (to - at) ** 2 / 2
    if word == "absolute_error":
        before, after = sense * (y[i] - at), sense * (y[i] - to)
        part, side = given.recall(positive_part(before, i < n)), Indicator(before > 0)
        return 2 * (side * Max(-after, 0) + (1 - side) * Max(after, 0) - part.gap[i])
    drop = log(1 + exp(at)) - log(1 + exp(to))
    zero = given.recall(exp_above_tangent(drop, i < n))
    one = given.recall(exp_above_tangent(drop + to - at, i < n))
    return (zero.gap[i] + exp(at) * one.gap[i]) / (1 + exp(at))


@law(
    "gboost.initial_values",
    "The mean, a median and the log-odds minimise the three losses over constants",
    proof="all sizes",
    method="Each row's loss lies above its tangent, for log_loss by the lemma eˣ ≥ 1 + x. The "
    "tangents' slopes sum to 0, or at a median to a sum that does not fall on either side.",
    twin="the mean of y minimises log_loss too",
)
def initial_values(twin: bool) -> Steps:
    c, median = Scalar("c").symbol, Scalar("median").symbol
    given, word = Given(y, Scalar("c")), "squared_error"
    mean = Named("mu", Sum(y[i], i < n) / n)
    yield given.show(
        "the mean", at_most(total(word, mean), total(word, c)), n * (c - mean) ** 2 / 2
    )

    word, examples = "absolute_error", [{"y": [0, 1, 5], "median": 1, "c": c} for c in (0, 2)]
    for name, sense in (("above", 1), ("below", -1)):
        beyond = Indicator(sense * (y[i] - median) > 0)
        half, order = at_most(Sum(beyond, i < n), n / 2), at_least(sense * c, sense * median)
        given = Given(y, Scalar("c"), Scalar("median"), examples=examples).assuming(half, order)
        rows = above_tangent(given, word, median, c, sense)
        yield given.show(
            f"a median, against constants {name} it",
            at_most(total(word, median), total(word, c)),
            Sum(rows, i < n) + 2 * half.gap * order.gap,
        )

    word, labels = "log_loss", y.within(two_classes)
    given = Given(labels, Scalar("c"), examples=[{"y": [0, 1], "c": 0}])
    ones, zeros = (Sum(Is(labels[i], label), i < n) for label in (1, 0))
    best = ones / n if twin else log(ones / zeros)
    rows = above_tangent(given, word, best, c)
    least = at_most(total(word, best, labels), total(word, c, labels))
    yield given.show("the log-odds", least, Sum(rows, i < n))


@law(
    "gboost.loss_decreases",
    "With the exact step and 0 < rate ≤ 1, no round raises the training loss",
    proof="all sizes",
    method="The exact step does no worse than none, whatever h is. The loss at both ends of it "
    "lies above the tangent at the new scores, and the two bounds mix so that the slope cancels.",
    twin="no positive rate raises it",
)
def loss_decreases(twin: bool) -> Steps:
    rate = Scalar("rate", domain=positive)
    example = {"y": [1], "F": [0], "h": [1], "step": 1}
    examples = [example | {"rate": value} for value in (3, 0.5)]
    new = Named("G", gboost.update.of(step=rate * step))[i]
    ends = F[i], Named("E", gboost.update.value)[i]
    for word in LOSSES:
        before, after = (total(word, end) for end in ends)
        exact, damped = at_most(after, before), at_most(rate, 1)
        given = Given(y, F, h, step, rate, examples=examples).assuming(exact)
        given = given if twin else given.assuming(damped)
        first, last = (above_tangent(given, word, new, end) for end in ends)
        mixed = (1 - rate) * before.function + rate * after.function
        convex = at_most(total(word, new).function, mixed, i < n)
        yield given.show(f"{word} is convex", convex, damped.gap * first + rate * last)
        lower = at_most(total(word, new), before)
        yield given.show(word, lower, Sum(convex.gap[i], i < n) + rate * exact.gap)
