"""What makes a penalised fit the best, when the lasso is empty, and ridge without a row."""

from collections.abc import Iterator, Mapping

from sympy import Expr, S

from mlcanon.spec.catalogue import penalties
from mlcanon.spec.catalogue.fitting import X, sample_weight
from mlcanon.spec.catalogue.laws import Steps, law
from mlcanon.spec.catalogue.penalised import Loss, Penalised, coef, intercept, plane
from mlcanon.spec.catalogue.penalties import fit_intercept, l1
from mlcanon.spec.language.domains import nonnegative, positive
from mlcanon.spec.language.nodes import Abs, Each, Is, Max, MaxOver, Named, Sum, half
from mlcanon.spec.language.rewrite import named, substitute
from mlcanon.spec.language.symbols import d, i, j, k, n, r, u
from mlcanon.spec.language.variables import Scalar, Vector
from mlcanon.spec.linear import problems
from mlcanon.spec.linear.formulas import y
from mlcanon.spec.proving.facts import extremum_bounds, inverse_undoes
from mlcanon.spec.proving.given import Given
from mlcanon.spec.proving.statements import (
    Statement,
    above,
    at_least,
    at_most,
    below,
    differs,
    equal,
    invertible,
    split,
)

l2, v, c = Scalar("l2", domain=nonnegative), Vector("v", d), Scalar("c")
"""v and c are the coefficients and the intercept of a rival."""
rival = {coef.symbol: v.symbol, intercept.symbol: c.symbol}
# The slope is (4 − l1)/(2 + l2), and 0 from l1 = 4 on.
LINE = {"X": [[-1], [1]], "y": [-2, 2], "sample_weight": [1, 1], "l1": 1, "l2": 1}
LINE |= {"fit_intercept": 1, "intercept": 0, "v": [1.5], "c": 0}


def _statements(claims: list[Expr], settings: Mapping[Expr, Expr]) -> Iterator[Statement]:
    return (one for claim in claims for one in split(substitute(claim, settings)))


@law(
    "A point that meets the subgradient conditions minimises the penalised objective",
    method="A convex loss lies above its tangent, and l1·|v| above the line −g·v, which it touches "
    "at the point. In the first claim, L and M are the rows' losses at the point and at a rival, "
    "and p their slopes at the point. The others are about linear.fit_elastic_net.",
    twin="it is enough that the conditions hold for the coefficients that are not 0",
    about=["linear.fit_elastic_net"],
)
def subgradient_is_optimal(twin: bool) -> Steps:
    L, M, p = (Vector(name, n) for name in "LMp")
    moved = substitute(plane.scores, rival)[i] - plane.scores[i]
    losses = {"L": [2, 2], "M": [0.125, 0.125]}, {"L": [0.5, 0.5], "M": [0.125, 0.125]}
    examples = [LINE | losses[at] | {"coef": [at], "p": [2 - at, at - 2]} for at in (0, 1)]
    common = X, sample_weight, l1, l2, fit_intercept, coef, intercept, v, c

    def optimal(name: str, given: Given, model: Penalised, over: Expr, bounded: int = 0) -> Steps:
        """`over` is by how much the rival's loss exceeds the tangent."""
        own = {problems.positive.symbol: S(bounded)}
        other = {**own, **rival, L.symbol: M.symbol}
        # Under the bound, the gradient's upper limit says only that l1 ≥ 0.
        stated = _statements([model.stationary], own)
        conditions = (one for one in stated if one.form.has(sample_weight.symbol))
        limits = [one for one in model.constraints if bounded or not one.has(coef.symbol)]
        given = given.assuming(
            *(one for one in conditions if not twin or one.relation.is_Equality),
            *_statements(limits, own),
            *_statements(limits, other),
        )
        level, g = model.gradient()
        fixed = (Named("fixed", (1 - fit_intercept) * one) for one in (c, intercept))
        excess = Named("level", level) * (c - intercept) + Sum(sample_weight[i] * over, i < n)
        excess += substitute(level, {fit_intercept.symbol: S.One}) * (next(fixed) - next(fixed))
        up, down = Named("up", l1 + g) * Max(v[j], 0), Named("down", l1 - g) * Max(-v[j], 0)
        touches = Named("touches", g * coef[j] + l1 * Abs(coef[j]))
        excess += Sum(up + down - touches + half * l2 * (v[j] - coef[j]) ** 2, j < d)
        best, any_other = (Named("F", substitute(model.objective, at)) for at in (own, other))
        yield given.show(name, at_most(best, any_other), excess)

    convex = at_least(M[i], L[i] + p[i] * moved, i < n)
    penalty = {"l1": l1.symbol, "l2": l2.symbol, "has_intercept": fit_intercept.symbol}
    given = Given(*common, L, M, p, examples=examples).assuming(convex)
    any_loss = Penalised(Loss(L[i], p[i], S.Zero), **penalty)
    yield from optimal("any convex loss", given, any_loss, convex.gap[i])
    given, square = Given(*common, y, examples=examples), half * moved**2
    yield from optimal("the elastic net", given, problems.elastic_net, square)
    yield from optimal("the same with positive = 1", given, problems.elastic_net, square, 1)


@law(
    "The lasso is all zero exactly from l1 = max |Xᵀ(y − ȳ)| on",
    method="The mean and the products take the weights. From the threshold T on, no plane beats "
    "the flat one at the mean, and above it only coef = 0 equals it. Below it, a short step along "
    "a feature that pulls harder than l1 beats every flat plane. A ridge penalty changes neither.",
    twin="it is all zero from half that l1 on",
    about=["linear.fit_elastic_net"],
)
def lasso_threshold(twin: bool) -> Steps:
    mean, t = Scalar("nu"), Scalar("t", domain=positive)
    objective = problems.elastic_net.objective

    def at(slopes: Expr, level: Expr) -> Expr:
        return Named("F", substitute(objective, {coef.symbol: slopes, intercept.symbol: level}))

    flat = Named("zero", Each(0, j < d))
    pull = Sum(sample_weight[i] * X[i, j] * (y[i] - mean), i < n)
    pulls, centred = Named("p", Each(pull, j < d)), Sum(sample_weight[i] * (y[i] - mean), i < n)
    largest, is_mean = MaxOver(Abs(pulls[j]), j < d), equal(centred, 0)
    T, size = Named("T", largest / (2 if twin else 1)), Sum(Abs(v[j]), j < d)
    examples = [LINE | {"nu": 0, "t": 0.125, "v": [0.5], "l1": strength} for strength in (2, 4)]

    given = Given(X, y, sample_weight, l1, l2, mean, v, c, examples=examples).assuming(is_mean)
    bounds, past = given.recall(extremum_bounds(largest)), at_least(l1, T)
    product = pulls[j] * v[j]
    excess = Sum(bounds.gap[j] * Abs(v[j]) + 2 * Max(-product, 0) + half * l2 * v[j] ** 2, j < d)
    moved = c - mean + Sum(X[i, j] * v[j], j < d)
    excess += half * Sum(sample_weight[i] * moved**2, i < n) - (c - mean) * is_mean.gap
    lowest = at(flat, mean.symbol)
    gained = at_least(at(v.symbol, c.symbol), lowest + (l1 - T) * size)
    yield given.show("what a coefficient costs", gained, excess)
    no_better = at_least(at(v.symbol, c.symbol), lowest)
    yield given.assuming(past).show("from T on", no_better, gained.gap + past.gap * size)

    given = Given(X, y, sample_weight, l1, l2, mean, c, t, examples=examples).fixing(r < d)
    bend = Named("H", Sum(sample_weight[i] * X[i, r] ** 2, i < n) + l2)
    stronger = above(Abs(pulls[r]), l1)
    short = below(t * bend * Abs(pulls[r]), 2 * (Abs(pulls[r]) - l1))
    given = given.assuming(is_mean, stronger, short)
    given.step(above(Abs(pulls[r]), 0), stronger.gap + l1)
    saved = half * t * Abs(pulls[r]) * short.gap - (c - mean) * is_mean.gap
    saved += half * Sum(sample_weight[i], i < n) * (c - mean) ** 2
    stepped = at(Named("step", Each(Is(j, r) * t * pulls[r], j < d)), mean.symbol)
    yield given.show("below T", below(stepped, at(flat, c.symbol)), saved)


@law(
    "Ridge's leave-one-out shortcut gives the prediction of the fit without that row",
    method="Without row k, the normal equations lack one term, which is a multiple of that row. "
    "So its residual there is the full fit's, plus h times itself.",
    twin="it is the full fit's residual times 1 + h that is left",
    about=["linear.fit_ridge"],
)
def leave_one_out(twin: bool) -> Steps:
    statement, model = problems.fit_ridge.statement(), problems.ridge
    without = Named("w", Each((1 - Is(i, k)) * sample_weight[i], i < n))
    # The fits without the middle row: through (1, 2.5), and through the origin.
    data = {"X": [[0], [1], [2]], "sample_weight": [1, 1, 1], "l2": 3, "coef": [1]}
    examples = [
        data | {"y": [0, 1, 5], "intercept": 1.5},
        data | {"y": [0, 2, 3.5], "intercept": 0},
    ]
    for name, ones in ("with an intercept", S.One), ("without one", S.Zero):
        setting = {fit_intercept.symbol: ones}
        shortcut = substitute(statement["leave_one_out"].value, setting)
        G, R, A, e, h = (named(shortcut, label) for label in "GRAeh")
        refit = {**setting, sample_weight.symbol: without}
        level, g = (substitute(one, refit) for one in model.gradient())
        pinned = equal(level, 0) if ones else equal(intercept, 0)
        balanced = equal(g, 0, j < d)
        variables = X, y, sample_weight, penalties.l2, coef, intercept
        given = Given(*variables, examples=examples).fixing(k < n)
        given = given.assuming(invertible(G), differs(1 - h[k], 0), pinned, balanced)
        undone = given.recall(inverse_undoes(G))
        zero = Sum(A[k, j] * balanced.gap[j], j < d)
        zero -= Sum(coef[j] * undone.gap[j, u] * R[k, u], j < d, u < d)
        if ones:
            mu, W = named(shortcut, "mu"), named(shortcut, "W")
            zero += pinned.gap * (1 / W - Sum(A[k, j] * mu[j], j < d))
        else:
            zero += pinned.gap * (1 - Sum(sample_weight[i] * X[i, j] * A[k, j], i < n, j < d))
        score = plane.scores[k]
        scaled = given.step(equal((score - y[k]) * (1 - h[k]), -e[k]), zero)
        value = y[k] - e[k] * (1 + h[k]) if twin else shortcut[k]
        yield given.show(name, equal(score, value), scaled.gap / (1 - h[k]))
