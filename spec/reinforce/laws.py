"""The updates follow the gradient of the expected return, with a baseline too."""

from mlcanon.spec.catalogue.laws import Steps, law
from mlcanon.spec.language.nodes import Sum
from mlcanon.spec.language.processes import A, S, a, s
from mlcanon.spec.language.symbols import r, u
from mlcanon.spec.language.variables import Matrix
from mlcanon.spec.proving import Given, derivative, equal, invertible
from mlcanon.spec.proving.facts import inverse_undoes
from mlcanon.spec.qlearning.formulas import endless_gamma, rewards, system, transition
from mlcanon.spec.reinforce import formulas as reinforce
from mlcanon.spec.reinforce.formulas import baseline, rate, start, theta


@law(
    "reinforce.policy_gradient_theorem",
    "The policy gradient is the derivative of the objective",
    proof="all sizes",
    method="The objective is start·M⁻¹r for M = I − γP, where P and r are means under the policy. "
    "Its derivative, by that of an inverse, is Σd(s)π(a)·score·Q. Taken as known: M is invertible "
    "for γ < 1.",
    twin="it is so with the visits scaled to sum to 1",
)
def policy_gradient_theorem(twin: bool) -> Steps:
    given = Given(theta, transition, rewards, endless_gamma, start)
    given = given.assuming(invertible(system(reinforce.pi)))
    gradient = reinforce.policy_gradient[r, u]
    scale = 1 - endless_gamma if twin else 1
    slope = derivative(reinforce.objective.value, theta[r, u])
    yield given.show("the derivative", equal(slope, scale * gradient, r < S, u < A))
    score = reinforce.score.of(state=s, action=a)[r, u]
    term = reinforce.visits[s] * reinforce.policy[s, a] * score * reinforce.action_values[s, a]
    yield given.show("by scores", equal(Sum(term, s < S, a < A), gradient, r < S, u < A))

    undone = given.recall(inverse_undoes(system(reinforce.pi)))
    worth = Sum(reinforce.policy[s, a] * reinforce.action_values[s, a], a < A)
    residue = Sum(undone.gap[s, r] * reinforce.policy[r, a] * rewards[r, a], r < S, a < A)
    yield given.show("Q is the policy's", equal(reinforce.V[s], worth, s < S), residue)


@law(
    "reinforce.baseline_is_unbiased",
    "The expected score is 0, so a baseline leaves the expected update alone",
    proof="all sizes",
    method="π times the score is the derivative of π, so the score is that of ln π. Summed over "
    "the actions it is 0, since π sums to 1. The baseline multiplies that mean, whatever return "
    "each action has. A return that equals the baseline moves nothing.",
    twin="so does a baseline that depends on the action",
)
def baseline_is_unbiased(twin: bool) -> Steps:
    worth = Matrix("worth", S, A)
    given = Given(theta, worth, baseline, rate)
    chance, choice = reinforce.policy[s, a], {"state": s, "action": a}
    score, everywhere = reinforce.score.of(**choice)[r, u], (s < S, r < S, u < A)
    slope = derivative(chance, theta[r, u])
    yield given.show("the score", equal(chance * score, slope, a < A, *everywhere))
    yield given.show("its mean", equal(Sum(chance * score, a < A), 0, *everywhere))

    plain = reinforce.update.of(**choice, G=worth[s, a])[r, u]
    level = worth[s, a] if twin else baseline
    based = reinforce.baseline_update.of(**choice, G=worth[s, a], baseline=level)[r, u]
    means = (Sum(chance * update, a < A) for update in (plain, based))
    yield given.show("the update", equal(*means, *everywhere))
    foreseen = reinforce.baseline_update.of(**choice, G=baseline)[r, u]
    yield given.show("a return as expected", equal(foreseen, theta[r, u], a < A, *everywhere))
