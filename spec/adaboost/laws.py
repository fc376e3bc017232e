"""Why a round's α and weights are what they are, and what the rounds achieve."""

from sympy import Expr, S, exp, sqrt

from mlcanon.spec.adaboost import formulas as adaboost
from mlcanon.spec.adaboost.formulas import epsilon, h, step, t, weights, wrong, y
from mlcanon.spec.catalogue.laws import Claim, Steps, law
from mlcanon.spec.language.nodes import Each, Indicator, Is, Named, Sum
from mlcanon.spec.language.symbols import i, n, q
from mlcanon.spec.language.variables import Matrix
from mlcanon.spec.proving import Given, above, at_least, at_most, below, equal
from mlcanon.spec.proving.facts import by_signs

whole = equal(Sum(weights[i], i < n), 1)


def _row_loss(a: Expr) -> Expr:
    """The exponential loss of one learner with the weight a, on row i alone."""
    return adaboost.exponential_loss.of(
        votes=Each(h[i], t < 1, q < 1), alphas=Each(a, t < 1), y=Each(y[i], q < 1)
    )


def _by_error(a: Expr, error: Expr) -> Expr:
    return (1 - error) * exp(-a) + error * exp(a)


def _loss_by_error(given: Given, a: Expr) -> Claim:
    """A round's loss depends on the learner through its error alone."""
    rows = given.recall(by_signs(_row_loss(a) - _by_error(a, wrong), [y, h], i < n))
    loss = equal(Sum(weights[i] * _row_loss(a), i < n), _by_error(a, adaboost.error.value))
    certificate = Sum(weights[i] * rows.gap[i], i < n) + exp(-a) * whole.gap
    return given.show("the loss of a round", loss, certificate)


@law(
    "adaboost.alpha_is_optimal",
    "α minimises the exponential loss of its round",
    proof="all sizes",
    method="The loss of a weight a is (1 − ε)·exp(−a) + ε·exp(a). It exceeds that of α, which is "
    "2√(ε(1 − ε)), by a square.",
    twin="twice α minimises it",
)
def alpha_is_optimal(twin: bool) -> Steps:
    yield _loss_by_error(Given(weights, y, h, step), step.symbol)
    a, rate = step.symbol, epsilon.symbol
    given = Given(epsilon, step).assuming(above(rate, 0), below(rate, 1))
    least = _by_error(adaboost.alpha.value * (2 if twin else 1), rate)
    yield given.show("the loss of α", equal(least, 2 * sqrt(rate) * sqrt(1 - rate)))
    square = (sqrt(1 - rate) - sqrt(rate) * exp(a)) ** 2 * exp(-a)
    yield given.show("no weight has less", at_least(_by_error(a, rate), least), square)


@law(
    "adaboost.half_error",
    "After reweighting, the last learner's error is ½",
    proof="all sizes",
    method="For any α the new error is ε·exp(α) over (1 − ε)·exp(−α) + ε·exp(α), and the "
    "formula's α makes those two terms equal.",
    twin="so it is after reweighting with half of α",
)
def half_error(twin: bool) -> Steps:
    a, error = step.symbol, adaboost.error.value
    given = Given(weights, y, h, step).assuming(above(error, 0), below(error, 1))
    raised = exp(-a * y[i] * h[i])
    yield _loss_by_error(given, a)
    total, normaliser = Sum(weights[i] * raised, i < n), _by_error(a, error)
    loss = equal(total, normaliser)
    yield given.show("the normaliser", above(total, 0), loss.gap + normaliser)
    rows = given.recall(by_signs(wrong * (raised - exp(a)), [y, h], i < n))
    after = adaboost.error.of(weights=adaboost.reweight.value)
    missed = Sum(weights[i] * rows.gap[i], i < n)
    certificate = (missed - error * exp(a) * loss.gap / normaliser) / total
    yield given.show("the new error", equal(after, error * exp(a) / normaliser), certificate)

    rate, best = epsilon.symbol, adaboost.alpha.value / (2 if twin else 1)
    given = Given(epsilon).assuming(above(rate, 0), below(rate, 1))
    yield given.show("at α", equal(rate * exp(best) / _by_error(best, rate), S.Half))


@law(
    "adaboost.error_bound",
    "Training error ≤ exponential loss/n = Π 2√(ε(1 − ε))",
    proof="numerical",
    method="On drawn labels, with three rounds of drawn learners that each miss some rows and not "
    "all. A decision of 0 counts as an error.",
    twin="the loss/n is Π √(ε(1 − ε))",
)
def error_bound(twin: bool) -> Steps:
    votes = Matrix("votes", 3, n, domain=adaboost.ballots)
    given, current = Given(y, votes), adaboost.initial_weights.value
    alphas, product = S.Zero, S.One
    for number in range(3):
        learner = Each(votes[number, i], i < n)
        agreeing = Sum(Is(y[i], learner[i]), i < n)
        given = given.assuming(above(agreeing, 0), below(agreeing, n))
        rate = Named(f"e{number}", adaboost.error.of(weights=current, h=learner))
        weight = Named(f"a{number}", adaboost.alpha.of(error=rate))
        current = Named("w", adaboost.reweight.of(weights=current, h=learner, alpha=weight))
        alphas += Is(t, number) * weight
        product *= (1 if twin else 2) * sqrt(rate * (1 - rate))
    loss = adaboost.exponential_loss.of(votes=votes.whole, alphas=Each(alphas, t < 3), y=y.whole)
    yield given.sample("the product", equal(loss / n, product))

    truth, decision = adaboost.truth, adaboost.decision
    errors = Sum(Indicator(truth[q] * decision[q] <= 0), q < truth.shape[0])
    any_vote = Given(adaboost.votes, adaboost.alphas, truth)
    yield any_vote.sample("the training error", at_most(errors, adaboost.exponential_loss.value))
