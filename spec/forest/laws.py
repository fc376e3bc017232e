"""How much of the data a tree sees, and what averaging gains."""

from sympy import exp, log

from mlcanon.spec.catalogue.laws import Steps, law
from mlcanon.spec.forest import formulas as forest
from mlcanon.spec.forest.formulas import counts, t, trees, votes
from mlcanon.spec.language.nodes import Sum
from mlcanon.spec.language.symbols import m, n, q
from mlcanon.spec.language.variables import Size, Vector
from mlcanon.spec.proving.facts import exp_above_tangent, log_below_tangent, power_by_logarithm
from mlcanon.spec.proving.given import Given
from mlcanon.spec.proving.statements import above, at_least, at_most


@law(
    "The in-bag probability tends to 1 − 1/e",
    method="It lies between two bounds with that limit.",
    twin="it tends to 1/e",
    about=["forest.fit"],
)
def in_bag_limit(twin: bool) -> Steps:
    given, chance = Given(Size(n, domain=counts)), forest.in_bag_probability(n=n + 1)
    limit, missed = exp(-1) if twin else 1 - exp(-1), 1 - 1 / (n + 1)
    given.step(above(missed, 0), n / (n + 1))
    power = given.recall(power_by_logarithm(missed, n + 1))
    # A row is out of the bag with the chance exp(−excess)/e.
    excess = -(n + 1) * log(missed, evaluate=False) - 1

    small = given.recall(log_below_tangent(1 / missed))
    falls = given.recall(exp_above_tangent(-excess))
    upper = (falls.gap + (n + 1) * small.gap) * exp(-1) + power.gap
    yield given.show("the upper bound", at_most(chance, limit + exp(-1) / n), upper)

    positive = given.recall(log_below_tangent(missed))
    rises = given.recall(exp_above_tangent(excess))
    lower = (rises.gap + (n + 1) * positive.gap) * exp(-excess - 1) - power.gap
    yield given.show("the lower bound", at_least(chance, limit), lower)


@law(
    "The average's squared error is at most the trees' mean squared error",
    method="They differ by the variance of the votes.",
    twin="it is at most that divided by the number of trees",
    about=["forest.fit"],
)
def averaging_helps(twin: bool) -> Steps:
    y = Vector("y", m)
    given, mean = Given(votes, y), forest.average()
    theirs = Sum((votes[t, q] - y[q]) ** 2, t < trees) / trees
    bound = at_most((mean[q] - y[q]) ** 2, theirs / trees if twin else theirs, q < m)
    yield given.show("the bound", bound, Sum((votes[t, q] - mean[q]) ** 2, t < trees) / trees)
