"""Why a round's α and weights are what they are, and what the rounds achieve."""

from sympy import Expr, S, exp, sqrt

from mlcanon.spec.adaboost import formulas as adaboost
from mlcanon.spec.adaboost.formulas import epsilon, h, step, t, weights, wrong, y
from mlcanon.spec.catalogue.laws import Steps, law
from mlcanon.spec.language.nodes import Each, Indicator, Is, Named, Sum
from mlcanon.spec.language.rewrite import substitute
from mlcanon.spec.language.symbols import K, i, m, n, q
from mlcanon.spec.language.variables import Matrix, Vector
from mlcanon.spec.proving.facts import by_signs
from mlcanon.spec.proving.given import Given
from mlcanon.spec.proving.statements import above, at_least, at_most, below, equal

whole = equal(Sum(weights[i], i < n), 1)
a, rate = step.symbol, epsilon.symbol


def _by_error(weight: Expr, error: Expr) -> Expr:
    return (1 - error) * exp(-weight) + error * exp(weight)


def _loss_by_error(given: Given) -> Steps:
    """A round's loss depends on the learner through its error alone."""
    row = {"votes": Each(h[i], t < 1, q < 1), "alphas": Each(a, t < 1), "y": Each(y[i], q < 1)}
    own = adaboost.exponential_loss(**row)
    rows = given.recall(by_signs(own - _by_error(a, wrong), [y, h], i < n))
    loss = equal(Sum(weights[i] * Named("L", own), i < n), _by_error(a, adaboost.error()))
    certificate = Sum(weights[i] * rows.gap[i], i < n) + exp(-a) * whole.gap
    yield given.show("the loss of a round", loss, certificate)


@law(
    "α minimises the exponential loss of its round",
    method="The loss of any weight exceeds that of the formula's by a square.",
    twin="twice α minimises it",
    about=["adaboost.fit"],
)
def alpha_is_optimal(twin: bool) -> Steps:
    yield from _loss_by_error(Given(weights, y, h, step))
    given = Given(epsilon, step).assuming(above(rate, 0), below(rate, 1))
    least = Named("least", _by_error(adaboost.alpha() * (2 if twin else 1), rate))
    yield given.show("the loss of the formula's α", equal(least, 2 * sqrt(rate) * sqrt(1 - rate)))
    square = (sqrt(1 - rate) - sqrt(rate) * exp(a)) ** 2 * exp(-a)
    yield given.show("no weight has less", at_least(_by_error(a, rate), least), square)


@law(
    "After reweighting, the last learner's error is ½",
    method="The formula's α makes the two terms of the round's loss equal.",
    twin="so it is after reweighting with half of α",
    about=["adaboost.fit"],
)
def half_error(twin: bool) -> Steps:
    error, raised = adaboost.error(), exp(-a * y[i] * h[i])
    given = Given(weights, y, h, step).assuming(above(error, 0), below(error, 1))
    yield from _loss_by_error(given)
    total, normaliser = Sum(weights[i] * raised, i < n), Named("Z", _by_error(a, error))
    loss = equal(total, normaliser)
    given.step(above(total, 0), loss.gap + normaliser)
    rows = given.recall(by_signs(wrong * (raised - exp(a)), [y, h], i < n))
    after = equal(adaboost.error(weights=adaboost.reweight()), error * exp(a) / normaliser)
    missed = Sum(weights[i] * rows.gap[i], i < n)
    certificate = (missed - error * exp(a) * loss.gap / normaliser) / total
    yield given.show("the new error, for any α", after, certificate)

    best = Named("a", adaboost.alpha() / (2 if twin else 1))
    given = Given(epsilon).assuming(above(rate, 0), below(rate, 1))
    yield given.show("for the formula's", equal(rate * exp(best) / _by_error(best, rate), S.Half))


@law(
    "Training error ≤ exponential loss/n = Π 2√(ε(1 − ε))",
    proof="numerical",
    method="The product is checked for three rounds only, of drawn learners.",
    twin="the loss/n is Π √(ε(1 − ε))",
    about=["adaboost.fit"],
)
def error_bound(twin: bool) -> Steps:
    votes = Matrix("votes", 3, n, domain=adaboost.ballots)
    given, current = Given(y, votes), adaboost.initial_weights()
    alphas, product = S.Zero, S.One
    for number in range(3):
        learner = Each(votes[number, i], i < n)
        agreeing = Sum(Is(y[i], learner[i]), i < n)
        given = given.assuming(above(agreeing, 0), below(agreeing, n))
        error = Named(f"e_{number}", adaboost.error.of(weights=current, h=learner))
        weight = Named(f"a_{number}", adaboost.alpha.of(error=error))
        after = adaboost.reweight.of(weights=current, h=learner, alpha=weight)
        current = Named(f"w_{number + 1}", after)
        alphas += Is(t, number) * weight
        product *= (1 if twin else 2) * sqrt(error * (1 - error))
    loss = adaboost.exponential_loss(votes=votes, alphas=Named("alpha", Each(alphas, t < 3)), y=y)
    yield given.sample("the product", equal(loss / n, product))

    truth, decision = adaboost.truth, adaboost.decision
    errors = Sum(Indicator(truth[q] * decision[q] <= 0), q < truth.shape[0])
    any_vote = Given(adaboost.votes, adaboost.alphas, truth)
    yield any_vote.sample("the training error", at_most(errors, adaboost.exponential_loss()))


@law(
    "SAMME at K = 2 is AdaBoost with α doubled",
    method="exp(2α) on the wrong rows is exp(α) times exp(−αyh) on every row, and that factor "
    "cancels. So each round starts from the same weights. The classes 0 and 1 are −1 and +1.",
    twin="it has AdaBoost's own α",
    about=["adaboost.fit", "adaboost.fit_multiclass"],
)
def samme_of_two(twin: bool) -> Steps:
    factor = 1 if twin else 2
    given = Given(epsilon).assuming(above(rate, 0), below(rate, 1))
    say = Named("alpha_2", substitute(adaboost.samme_alpha, {K: S(2)}))
    yield given.show("the α", equal(say, factor * adaboost.alpha()))

    given, own, raised = Given(weights, y, h, step), exp(-a * y[i] * h[i]), exp(factor * a * wrong)
    rows = given.recall(by_signs(raised - exp(a) * own, [y, h], i < n))
    total, normaliser = Sum(weights[i] * raised, i < n), Sum(weights[i] * own, i < n)
    given = given.assuming(above(normaliser, 0))
    sums = given.step(equal(total, exp(a) * normaliser), Sum(weights[i] * rows.gap[i], i < n))
    given.step(above(total, 0), sums.gap + exp(a) * normaliser)
    after = Named("w_2", substitute(adaboost.samme_reweight, {a: factor * a}))
    certificate = weights[i] * (rows.gap[i] - own * sums.gap / normaliser) / total
    yield given.show("the weights", equal(after[i], adaboost.reweight()[i], i < n), certificate)

    alphas, rounds, votes = adaboost.alphas, adaboost.rounds, adaboost.votes.symbol
    vote = Vector("vote", rounds, domain=adaboost.ballots)
    chosen, given = (1 + vote[t]) / 2, Given(vote, alphas)
    each = given.recall(by_signs(Is(chosen, 1) - Is(chosen, 0) - vote[t], [vote], t < rounds))
    restated = {
        votes: Each(chosen, t < rounds, q < 1),
        alphas.symbol: Each(factor * alphas[t], t < rounds),
    }
    scores = substitute(adaboost.samme_scores, {K: S(2), m: S.One, **restated})
    decision = substitute(adaboost.decision, {m: S.One, votes: Each(vote[t], t < rounds, q < 1)})
    lead = equal(scores[0, 1] - scores[0, 0], 2 * decision[0])
    yield given.show("the vote on a query", lead, 2 * Sum(alphas[t] * each.gap[t], t < rounds))
