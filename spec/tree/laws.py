"""The ranges of the impurities, and of what a split gains."""

from sympy import Expr, S, log

from mlcanon.spec.catalogue.laws import Steps, law
from mlcanon.spec.language.domains import classes, simplex
from mlcanon.spec.language.nodes import Each, Indicator, Is, MaxOver, Min, MinOver, Sum
from mlcanon.spec.language.symbols import K, i, k, n, r, v
from mlcanon.spec.language.variables import Vector
from mlcanon.spec.proving import Given, above, at_least, at_most, below, equal, witness
from mlcanon.spec.proving.facts import (
    extremum_bounds,
    log_below_tangent,
    xlogx_above_tangent,
    xlogx_below_parabola,
)
from mlcanon.spec.tree import formulas as tree
from mlcanon.spec.tree.formulas import V, child, counts, p

whole = equal(Sum(p[k], k < K), 1)
pure, uniform = Each(Is(k, r), k < K), Each(1 / K, k < K)
others = Sum((1 - Is(r, k)) * p[r], r < K)
"""1 − pₖ, as a sum of shares."""


@law(
    "tree.entropy_range",
    "0 ≤ entropy ≤ log₂K, with the ends at pure and at uniform nodes",
    proof="all sizes",
    method="Term by term, from two lemmas that restate ln t ≤ t − 1: x·ln x lies below x(x − 1), "
    "and above its tangent at 1/K.",
    twin="the entropy is at most ln K",
)
def entropy_range(twin: bool) -> Steps:
    given, entropy = Given(p), tree.entropy.value
    top = log(K) if twin else log(K) / log(2)
    parabola = given.recall(xlogx_below_parabola(p[k], k < K))
    lower = Sum(parabola.gap[k] + p[k] * (others - whole.gap), k < K) / log(2)
    yield given.show("the lower bound", at_least(entropy, 0), lower)
    yield given.show("a pure node", equal(tree.entropy.of(p=pure), 0, r < K))
    yield given.show("a uniform node", equal(tree.entropy.of(p=uniform), top))
    tangent = given.recall(xlogx_above_tangent(p[k], 1 / K, k < K))
    upper = (Sum(tangent.gap[k], k < K) + (1 - log(K)) * whole.gap) / log(2)
    yield given.show("the upper bound", at_most(entropy, top), upper)


@law(
    "tree.gini_range",
    "0 ≤ Gini impurity ≤ 1 − 1/K, with the ends at pure and at uniform nodes",
    proof="all sizes",
    method="On the simplex it is the sum of pₖpᵣ over k ≠ r, and falls short of 1 − 1/K by "
    "Σ(pₖ − 1/K)².",
    twin="it is at most ½",
)
def gini_range(twin: bool) -> Steps:
    given, gini = Given(p), tree.gini.value
    top = S.Half if twin else 1 - 1 / K
    lower = Sum(p[k] * (others - whole.gap), k < K) - whole.gap
    yield given.show("the lower bound", at_least(gini, 0), lower)
    upper = Sum((p[k] - 1 / K) ** 2, k < K) + 2 * whole.gap / K
    yield given.show("the upper bound", at_most(gini, top), upper)
    yield given.show("a pure node", equal(tree.gini.of(p=pure), 0, r < K))
    yield given.show("a uniform node", equal(tree.gini.of(p=uniform), top))


@law(
    "tree.misclassification_range",
    "0 ≤ error rate ≤ 1 − 1/K, with the ends at pure and at uniform nodes",
    proof="all sizes",
    method="No share is above 1, and the greatest share is at least their mean.",
    twin="it is at most ½",
)
def misclassification_range(twin: bool) -> Steps:
    given, error = Given(p), tree.misclassification.value
    top = S.Half if twin else 1 - 1 / K
    yield given.show("the lower bound", at_least(error, 0), MinOver(others - whole.gap, k < K))
    mode = given.recall(extremum_bounds(MaxOver(p[k], k < K)))
    upper = (Sum(mode.gap[k], k < K) + whole.gap) / K
    yield given.show("the upper bound", at_most(error, top), upper)
    yield given.show("a uniform node", equal(tree.misclassification.of(p=uniform), top))

    given = given.fixing(r < K)
    mode = given.recall(extremum_bounds(MaxOver(pure[k], k < K)))
    no_error = equal(tree.misclassification.of(p=pure), 0)
    yield given.show("a pure node", no_error, MinOver(1 - pure[k], k < K), -mode.gap[r])


@law(
    "tree.two_class_forms",
    "With two classes, the Gini impurity is 2p(1 − p) and the error rate is min(p, 1 − p)",
    proof="all sizes",
    method="With shares p and 1 − p, each pair has one normal form.",
    twin="the Gini impurity is p(1 − p)",
)
def two_class_forms(twin: bool) -> Steps:
    given = Given(Vector("p", 2, domain=simplex), stated=2)
    shares = Each(Is(k, 0) * p[0] + Is(k, 1) * (1 - p[0]), k < 2)
    yield given.show("those are the shares", equal(shares[k], p[k], k < 2))
    product = p[0] * (1 - p[0])
    yield given.show("Gini", equal(tree.gini.of(p=shares), product if twin else 2 * product))
    yield given.show("error rate", equal(tree.misclassification.of(p=shares), Min(p[0], 1 - p[0])))


@law(
    "tree.gain_range",
    "No split has a negative information gain or Gini reduction, and the gain ratio lies in [0, 1]",
    proof="numerical",
    method="On drawn tables of counts, with empty cells and empty children among them. A "
    "witness gains nothing.",
    twin="every split has a positive gain",
)
def gain_range(twin: bool) -> Steps:
    given = Given(counts, examples=[{"counts": [[1, 2], [2, 4]]}, {"counts": [[3, 0], [0, 1]]}])
    yield given.sample("gain", (above if twin else at_least)(tree.information_gain.value, 0))
    yield given.sample("Gini reduction", at_least(tree.gini_reduction.value, 0))
    yield witness(
        "children with the parent's shares gain nothing",
        {counts: [[1, 2], [0, 0], [2, 4]]},
        equal(tree.information_gain.value, 0),
        equal(tree.gini_reduction.value, 0),
    )
    given = given.assuming(at_least(Sum(Indicator(tree.sizes[v] > 0), v < V), 2))
    yield given.sample("the ratio's lower bound", at_least(tree.gain_ratio.value, 0))
    yield given.sample("the ratio's upper bound", at_most(tree.gain_ratio.value, 1))


@law(
    "tree.gain_ratio_penalty",
    "One child for each row has the largest gain, and can have a smaller gain ratio than a clean "
    "two-way split",
    proof="numerical",
    method="On drawn labels, that split gains the parent's whole entropy, and a drawn split gains "
    "no more. In a witness of four rows the two gain ratios are ½ and 1.",
    twin="it has the largest gain ratio too",
)
def gain_ratio_penalty(twin: bool) -> Steps:
    y = Vector("y", n, domain=classes(K))

    def table(place: Expr, children: Expr) -> Expr:
        return Each(Sum(Is(place, v) * Is(y[i], k), i < n), v < children, k < K)

    singles, drawn = table(i, n), table(child[i], V)
    given, most = Given(y, child), tree.information_gain.of(counts=singles)
    parent = tree.entropy.of(p=Each(Sum(Is(y[i], k), i < n) / n, k < K))
    yield given.sample("it gains all there is", equal(most, parent))
    yield given.sample("no split gains more", at_most(tree.information_gain.of(counts=drawn), most))

    ratio, clean = tree.gain_ratio.of(counts=singles), tree.gain_ratio.of(counts=drawn)
    yield witness(
        "a clean split has a larger ratio",
        {y: [0, 0, 1, 1], child: [0, 0, 1, 1]},
        (at_least if twin else below)(ratio, clean),
        equal(ratio, S.Half),
        equal(clean, 1),
    )


@law(
    "tree.sensitivity",
    "Error rate ≤ Gini impurity ≤ entropy, and a split can gain in the last two but not the first",
    proof="all sizes",
    method="Σpₖ² is at most the greatest share, and by the lemma ln t ≤ t − 1 the entropy is at "
    "least the Gini impurity even in nats. The witness splits (4, 2) into (2, 0) and (2, 2).",
    twin="Gini impurity ≤ error rate",
)
def sensitivity(twin: bool) -> Steps:
    given = Given(p)
    error, gini, entropy = tree.misclassification.value, tree.gini.value, tree.entropy.value
    mode = given.recall(extremum_bounds(MaxOver(p[k], k < K)))
    yield given.show(
        "error rate and Gini",
        (at_least if twin else at_most)(error, gini),
        Sum(p[k] * mode.gap[k], k < K) - MaxOver(p[k], k < K) * whole.gap,
    )
    impure = at_least(gini, 0)
    yield given.show("Gini", impure, Sum(p[k] * (others - whole.gap), k < K) - whole.gap)
    parabola = given.recall(xlogx_below_parabola(p[k], k < K))
    log_two = given.recall(log_below_tangent(S(2)))
    yield given.show(
        "Gini and entropy",
        at_most(gini, entropy),
        (Sum(parabola.gap[k], k < K) + whole.gap + log_two.gap * impure.gap) / log(2),
    )
    yield witness(
        "a split that the error rate misses",
        {counts: [[2, 0], [2, 2]]},
        above(tree.information_gain.value, 0),
        above(tree.gini_reduction.value, 0),
        equal(tree.reduction(tree.misclassification), 0),
    )
