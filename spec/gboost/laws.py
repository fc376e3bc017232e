"""The residuals are the loss's slope, and each of boosting's minimisers is one."""

from sympy import Expr, exp, log

from mlcanon.spec.catalogue.laws import Steps, law
from mlcanon.spec.gboost import formulas as gboost
from mlcanon.spec.gboost import newton
from mlcanon.spec.gboost.formulas import LOSSES, F, h, step, y
from mlcanon.spec.language.domains import classes, positive, two_classes
from mlcanon.spec.language.nodes import Each, Indicator, Is, Max, Named, Sum
from mlcanon.spec.language.symbols import K, i, k, n, r
from mlcanon.spec.language.variables import Scalar, Vector
from mlcanon.spec.proving.calculus import derivative
from mlcanon.spec.proving.facts import exp_above_tangent, positive_part
from mlcanon.spec.proving.given import Given
from mlcanon.spec.proving.statements import Statement, above, at_least, at_most, below, equal


@law(
    "Away from kinks, the residuals are minus the loss's derivative by each score",
    twin="they are the derivative itself",
)
def residual_is_derivative(twin: bool) -> Steps:
    anywhere = Given(y, F).fixing(r < n)
    for word in LOSSES:
        slope = derivative(gboost.loss(loss=word), F[r], away_from_kinks=True)
        statement = equal(gboost.residuals(loss=word)[r], slope if twin else -slope)
        if word == "absolute_error":
            yield anywhere.assuming(below(F[r], y[r])).show(f"{word}, below y", statement)
            yield anywhere.assuming(above(F[r], y[r])).show(f"{word}, above y", statement)
        else:
            yield anywhere.show(word, statement)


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
    "The mean, a median and the log-odds minimise the three losses over constants",
    method="Each row's loss lies above its tangent. The tangents' slopes sum to 0, or at a median "
    "to a sum that does not fall on either side.",
    twin="the mean of y minimises log_loss too",
    about=["gboost.initial"],
)
def initial_values(twin: bool) -> Steps:
    c, median, labels = Scalar("c"), Scalar("median"), y.within(two_classes)

    def no_worse(word: str, best: Expr) -> Statement:
        target = {"y": labels} if word == "log_loss" else {}
        return at_most(*(gboost.loss(F=Each(x, i < n), loss=word, **target) for x in (best, c)))

    mean = Named("mu", Sum(y[i], i < n) / n)
    yield Given(y, c).show("the mean", no_worse("squared_error", mean), n * (c - mean) ** 2 / 2)

    word, examples = "absolute_error", [{"y": [0, 1, 5], "median": 1, "c": x} for x in (0, 2)]
    for name, sense, side in (("above", 1, at_least), ("below", -1, at_most)):
        beyond = Indicator(sense * (y[i] - median) > 0)
        half, order = at_most(Sum(beyond, i < n), n / 2), side(c, median)
        given = Given(y, c, median, examples=examples).assuming(half, order)
        rows = above_tangent(given, word, median.symbol, c.symbol, sense)
        excess = Sum(rows, i < n) + 2 * half.gap * order.gap
        yield given.show(f"a median, against a c {name} it", no_worse(word, median.symbol), excess)

    given = Given(labels, c, examples=[{"y": [0, 1], "c": 0}])
    ones, zeros = (Sum(Is(labels[i], label), i < n) for label in (1, 0))
    best = Named("z", ones / n if twin else log(ones / zeros))
    rows = above_tangent(given, "log_loss", best, c.symbol)
    yield given.show("the log-odds", no_worse("log_loss", best), Sum(rows, i < n))


@law(
    "With the exact step and 0 < rate ≤ 1, no round raises the training loss",
    method="The exact step does no worse than none, whatever h is. The loss at both ends of it "
    "lies above the tangent at the new scores, and the two bounds mix so that the slope cancels.",
    twin="no positive rate raises it",
    about=["gboost.fit", "gboost.step_size"],
)
def loss_decreases(twin: bool) -> Steps:
    rate = Scalar("rate", domain=positive)
    examples = [{"y": [1], "F": [0], "h": [1], "step": 1, "rate": value} for value in (3, 0.5)]
    whole, new = Named("E", gboost.update()), Named("G", gboost.update(step=rate * step))
    damped, anywhere = at_most(rate, 1), Given(y, F, h, step, rate, examples=examples)
    anywhere = anywhere if twin else anywhere.assuming(damped)
    for word in LOSSES:
        before = gboost.loss(loss=word)
        exact = at_most(gboost.loss(F=whole, loss=word), before)
        given = anywhere.assuming(exact)
        first, last = (above_tangent(given, word, new[i], end[i]) for end in (F, whole))
        start, between, end = (gboost.loss.of(F=x, loss=word).function for x in (F, new, whole))
        convex = given.step(
            at_most(between, (1 - rate) * start + rate * end, i < n),
            damped.gap * first + rate * last,
        )
        lower = at_most(gboost.loss(F=new, loss=word), before)
        yield given.show(word, lower, Sum(convex.gap[i], i < n) + rate * exact.gap)


@law(
    "Newton's leaves minimise the second-order model, and a split's gain is twice what it saves",
    method="Any other value of a leaf adds a square, times H + l2. At Newton's values the model is "
    "minus half of Σ G²/(H + l2), so the split with the largest sum has the least model.",
    twin="the least model is minus the whole of G²/(H + l2)",
    about=["gboost.fit_newton"],
)
def newton_step_is_best(twin: bool) -> Steps:
    g, bends, c = Vector("g", n), h.within(positive), Vector("c", K)
    leaf, l2 = Vector("leaf", n, domain=classes(K)), newton.l2
    G, H = (
        Named(name, Each(Sum(Is(leaf[i], k) * term[i], i < n), k < K))
        for name, term in (("G", g), ("H", bends))
    )
    best = Named("b", Each(newton.step(G[k], H[k]), k < K))

    def model(name: str, values: Expr) -> Expr:
        of_row = g[i] * values[k] + bends[i] * values[k] ** 2 / 2
        of_leaf = Sum(Is(leaf[i], k) * of_row, i < n) + l2 * values[k] ** 2 / 2
        return Named(name, Each(of_leaf, k < K))[k]

    least = model("M", best)
    given = Given(g, bends, leaf, c, l2).assuming(above(H[k] + l2, 0, k < K))
    yield given.show(
        "no value of a leaf does better",
        at_most(least, model("L", c.symbol), k < K),
        (H[k] + l2) * (c[k] - best[k]) ** 2 / 2,
    )
    saved = newton.merit(G[k], H[k]) / (1 if twin else 2)
    yield given.show("the least model", equal(least, -saved, k < K))
