"""The ranges of the impurities, and of what a split gains."""

from sympy import Expr, S, log

from mlcanon.spec.catalogue.laws import Steps, law
from mlcanon.spec.language.domains import classes, simplex
from mlcanon.spec.language.nodes import Each, Indicator, Is, MaxOver, Min, MinOver, Named, Sum
from mlcanon.spec.language.symbols import K, i, k, n, r, v
from mlcanon.spec.language.variables import Vector
from mlcanon.spec.proving import facts
from mlcanon.spec.proving.given import Given, witness
from mlcanon.spec.proving.statements import above, at_least, at_most, equal
from mlcanon.spec.tree import formulas as tree
from mlcanon.spec.tree.formulas import V, child, counts, p

whole = equal(Sum(p[k], k < K), 1)
pure, uniform = Each(Is(k, r), k < K), Each(1 / K, k < K)
others = Sum((1 - Is(r, k)) * p[r], r < K) - whole.gap
"""1 − pₖ, as a sum of shares."""


@law(
    "0 ≤ entropy ≤ log₂K, with the ends at pure and at uniform nodes",
    method="Term by term: x·ln x lies below a parabola, and above its tangent at 1/K.",
    twin="the entropy is at most ln K",
)
def entropy_range(twin: bool) -> Steps:
    given, top = Given(p), log(K) if twin else log(K) / log(2)
    parabola = given.recall(facts.xlogx_below_parabola(p[k], k < K))
    lower = Sum(parabola.gap[k] + p[k] * others, k < K) / log(2)
    yield given.show("the lower bound", at_least(tree.entropy(), 0), lower)
    yield given.show("a pure node", equal(tree.entropy(p=pure), 0, r < K))
    yield given.show("a uniform node", equal(tree.entropy(p=uniform), top))
    tangent = given.recall(facts.xlogx_above_tangent(p[k], 1 / K, k < K))
    upper = (Sum(tangent.gap[k], k < K) + (1 - log(K)) * whole.gap) / log(2)
    yield given.show("the upper bound", at_most(tree.entropy(), top), upper)


@law(
    "0 ≤ Gini impurity ≤ 1 − 1/K, with the ends at pure and at uniform nodes",
    method="It is the sum of pₖpᵣ over k ≠ r, and falls short of 1 − 1/K by Σ(pₖ − 1/K)².",
    twin="it is at most ½",
)
def gini_range(twin: bool) -> Steps:
    given, top = Given(p), S.Half if twin else 1 - 1 / K
    lower = Sum(p[k] * others, k < K) - whole.gap
    yield given.show("the lower bound", at_least(tree.gini(), 0), lower)
    upper = Sum((p[k] - 1 / K) ** 2, k < K) + 2 * whole.gap / K
    yield given.show("the upper bound", at_most(tree.gini(), top), upper)
    yield given.show("a pure node", equal(tree.gini(p=pure), 0, r < K))
    yield given.show("a uniform node", equal(tree.gini(p=uniform), top))


@law(
    "0 ≤ error rate ≤ 1 − 1/K, with the ends at pure and at uniform nodes",
    method="No share is above 1, and the greatest share is at least their mean.",
    twin="it is at most ½",
)
def misclassification_range(twin: bool) -> Steps:
    given, error, top = Given(p), tree.misclassification, S.Half if twin else 1 - 1 / K
    yield given.show("the lower bound", at_least(error(), 0), MinOver(others, k < K))
    mode = given.recall(facts.extremum_bounds(MaxOver(p[k], k < K)))
    upper = (Sum(mode.gap[k], k < K) + whole.gap) / K
    yield given.show("the upper bound", at_most(error(), top), upper)
    yield given.show("a uniform node", equal(error(p=uniform), top))

    given, least = given.fixing(r < K), MinOver(1 - pure[k], k < K)
    mode = given.recall(facts.extremum_bounds(MaxOver(pure[k], k < K)))
    yield given.show("a pure node", equal(error(p=pure), 0), least, -mode.gap[r])


@law(
    "With two classes, the Gini impurity is 2p(1 − p) and the error rate is min(p, 1 − p)",
    twin="the Gini impurity is p(1 − p)",
)
def two_class_forms(twin: bool) -> Steps:
    given = Given(Vector("p", 2, domain=simplex), stated=2)
    shares = Named("s", Each(Is(k, 0) * p[0] + Is(k, 1) * (1 - p[0]), k < 2))
    yield given.show("the shares", equal(shares[k], p[k], k < 2))
    product = p[0] * (1 - p[0])
    yield given.show("Gini", equal(tree.gini(p=shares), product if twin else 2 * product))
    yield given.show("error rate", equal(tree.misclassification(p=shares), Min(p[0], 1 - p[0])))


@law(
    "No split has a negative information gain or Gini reduction, and the gain ratio lies in [0, 1]",
    proof="numerical",
    method="On drawn tables of counts, with empty cells and empty children among them.",
    twin="every split has a positive gain",
    about=["tree.best_split"],
)
def gain_range(twin: bool) -> Steps:
    given = Given(counts, examples=[{"counts": [[1, 2], [2, 4]]}, {"counts": [[3, 0], [0, 1]]}])
    gain, reduction = tree.information_gain(), tree.gini_reduction()
    yield given.sample("the gain", (above if twin else at_least)(gain, 0))
    yield given.sample("the Gini reduction", at_least(reduction, 0))
    given = given.assuming(at_least(Sum(Indicator(tree.sizes[v] > 0), v < V), 2))
    yield given.sample("the ratio's lower bound", at_least(tree.gain_ratio(), 0))
    yield given.sample("the ratio's upper bound", at_most(tree.gain_ratio(), 1))
    alike = {counts: [[1, 2], [0, 0], [2, 4]]}
    yield witness("children with the parent's shares", alike, equal(gain, 0), equal(reduction, 0))


@law(
    "One child for each row has the largest gain, and can have a smaller gain ratio than a clean "
    "two-way split",
    proof="numerical",
    method="On drawn labels and splits.",
    twin="it has the largest gain ratio too",
)
def gain_ratio_penalty(twin: bool) -> Steps:
    y = Vector("y", n, domain=classes(K))

    def table(name: str, place: Expr, children: Expr) -> Expr:
        return Named(name, Each(Sum(Is(place, v) * Is(y[i], k), i < n), v < children, k < K))

    singles, split = table("singles", i, n), table("split", child[i], V)
    given, most = Given(y, child), tree.information_gain(counts=singles)
    parent = tree.entropy(p=Named("P", Each(Sum(Is(y[i], k), i < n) / n, k < K)))
    yield given.sample("it gains all there is", equal(most, parent))
    yield given.sample("no split gains more", at_most(tree.information_gain(counts=split), most))

    ratio, clean = tree.gain_ratio(counts=singles), tree.gain_ratio(counts=split)
    ratios = equal(ratio, clean if twin else S.Half), equal(clean, 1)
    yield witness("a clean split", {y: [0, 0, 1, 1], child: [0, 0, 1, 1]}, *ratios)


@law(
    "Error rate ≤ Gini impurity ≤ entropy, and a split can gain in the last two but not the first",
    method="Σpₖ² is at most the greatest share, and even in nats the entropy is at least 1 − Σpₖ².",
    twin="Gini impurity ≤ error rate",
)
def sensitivity(twin: bool) -> Steps:
    given, gini, greatest = Given(p), tree.gini(), MaxOver(p[k], k < K)
    mode = given.recall(facts.extremum_bounds(greatest))
    first = (at_least if twin else at_most)(tree.misclassification(), gini)
    excess = Sum(p[k] * mode.gap[k], k < K) - greatest * whole.gap
    yield given.show("error rate and Gini", first, excess)
    impure = given.step(at_least(gini, 0), Sum(p[k] * others, k < K) - whole.gap)
    parabola = given.recall(facts.xlogx_below_parabola(p[k], k < K))
    log_two = given.recall(facts.log_below_tangent(S(2)))
    excess = (Sum(parabola.gap[k], k < K) + whole.gap + log_two.gap * impure.gap) / log(2)
    yield given.show("Gini and entropy", at_most(gini, tree.entropy()), excess)
    yield witness(
        "a split that the error rate misses",
        {counts: [[2, 0], [2, 2]]},
        above(tree.information_gain(), 0),
        above(tree.gini_reduction(), 0),
        equal(tree.reduction(tree.misclassification), 0),
    )
