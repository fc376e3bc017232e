"""The updates follow the gradient of the expected return, with a baseline too."""

from mlcanon.spec.catalogue.laws import Steps, law
from mlcanon.spec.language.nodes import Named, Sum
from mlcanon.spec.language.processes import A, S, a, s
from mlcanon.spec.language.symbols import r, u
from mlcanon.spec.language.variables import Matrix
from mlcanon.spec.proving.calculus import derivative
from mlcanon.spec.proving.facts import inverse_undoes
from mlcanon.spec.proving.given import Given
from mlcanon.spec.proving.statements import equal, invertible
from mlcanon.spec.qlearning.formulas import endless_gamma, rewards, system, transition
from mlcanon.spec.reinforce import formulas as reinforce
from mlcanon.spec.reinforce.formulas import baseline, pi, rate, start, theta


@law(
    "The policy gradient is the derivative of the objective",
    assumes="That M = I − γP is invertible for γ < 1, and that V = M⁻¹r is the expected return.",
    method="The objective is differentiated by the rule for an inverse.",
    twin="it is so with the visits scaled to sum to 1",
    about=["reinforce.fit"],
)
def policy_gradient_theorem(twin: bool) -> Steps:
    given = Given(theta, transition, rewards, endless_gamma, start).assuming(invertible(system(pi)))
    gradient, scale = reinforce.policy_gradient()[r, u], 1 - endless_gamma if twin else 1
    slope = derivative(reinforce.objective(), theta[r, u])
    yield given.show("the derivative", equal(slope, scale * gradient, r < S, u < A))
    worth = reinforce.policy()[s, a] * reinforce.action_values()[s, a]
    term = reinforce.visits[s] * worth * reinforce.score(state=s, action=a)[r, u]
    yield given.show("by scores", equal(Sum(term, s < S, a < A), gradient, r < S, u < A))

    undone = given.recall(inverse_undoes(system(pi)))
    residue = Sum(undone.gap[s, r] * pi[r, a] * rewards[r, a], r < S, a < A)
    yield given.show("Q is the policy's", equal(reinforce.V[s], Sum(worth, a < A), s < S), residue)


@law(
    "The expected score is 0, so a baseline leaves the expected update alone",
    method="π sums to 1, so its derivatives sum to 0. The baseline multiplies that sum.",
    twin="so does a baseline that depends on the action",
    about=["reinforce.fit"],
)
def baseline_is_unbiased(twin: bool) -> Steps:
    worth = Matrix("worth", S, A)
    given = Given(theta, worth, baseline, rate)
    chance, choice = Named("pi", reinforce.policy())[s, a], {"state": s, "action": a}
    score, everywhere = reinforce.score(**choice)[r, u], (s < S, r < S, u < A)
    slope = derivative(chance, theta[r, u])
    yield given.show("the score is that of ln π", equal(chance * score, slope, a < A, *everywhere))
    yield given.show("its mean", equal(Sum(chance * score, a < A), 0, *everywhere))

    plain = Named("U", reinforce.update(**choice, G=worth[s, a]))
    level = {"baseline": worth[s, a]} if twin else {}
    based = Named("B", reinforce.baseline_update(**choice, G=worth[s, a], **level))
    means = (Sum(chance * update[r, u], a < A) for update in (plain, based))
    yield given.show("the expected update", equal(*means, *everywhere))
    foreseen = reinforce.baseline_update(**choice, G=baseline)[r, u]
    yield given.show("a return as expected", equal(foreseen, theta[r, u], a < A, *everywhere))
