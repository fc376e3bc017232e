"""The probabilities of naive Bayes sum to 1."""

from sympy import S

from mlcanon.spec.bayes import formulas as bayes
from mlcanon.spec.bayes.formulas import alpha, counts, p
from mlcanon.spec.catalogue.laws import Steps, law
from mlcanon.spec.language.domains import nonnegative
from mlcanon.spec.language.nodes import Each, Sum
from mlcanon.spec.language.symbols import K, d, j, k
from mlcanon.spec.language.variables import Vector
from mlcanon.spec.proving import Given, above, below, equal, witness


@law(
    "bayes.normalized",
    "The posterior, each multinomial row and the Bernoulli pair sum to 1",
    proof="all sizes",
    method="Each sum has the normal form 1: the posterior's whatever the products J of prior and "
    "likelihoods are, unless all are 0. The Bernoulli pair is shown for 0 < p < 1, and evaluated "
    "at p = 0 and p = 1.",
    twin="the multinomial probabilities of a word sum to 1 over the classes",
)
def normalized(twin: bool) -> Steps:
    J = Vector("J", K, domain=nonnegative)
    posterior = bayes.posterior.value.xreplace({bayes.joint: J.whole})
    given = Given(J).assuming(above(Sum(J[k], k < K), 0))
    yield given.show("the posterior", equal(Sum(posterior[k], k < K), 1))

    given = Given(counts, alpha).assuming(above(bayes.N[k] + alpha * d, 0, k < K))
    summed, each = (k < K, j < d) if twin else (j < d, k < K)
    yield given.show("a multinomial row", equal(Sum(bayes.multinomial[k, j], summed), 1, each))

    absent, present = (bayes.bernoulli.of(x=Each(S(x), j < d)) for x in (0, 1))
    pair = equal(absent[j] + present[j], 1, j < d)
    given = Given(p).assuming(above(p[j], 0, j < d), below(p[j], 1, j < d))
    yield given.show("the Bernoulli pair", pair)
    yield witness("the pair at the ends", {p: [0, 1]}, pair)
