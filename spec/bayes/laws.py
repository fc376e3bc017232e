"""The probabilities of naive Bayes sum to 1."""

from mlcanon.spec.bayes import formulas as bayes
from mlcanon.spec.bayes.formulas import alpha, counts, p
from mlcanon.spec.catalogue.laws import Steps, law
from mlcanon.spec.language.domains import nonnegative
from mlcanon.spec.language.nodes import Each, Named, Sum
from mlcanon.spec.language.symbols import K, d, j, k
from mlcanon.spec.language.variables import Vector
from mlcanon.spec.proving.given import Given, witness
from mlcanon.spec.proving.statements import above, below, equal


@law(
    "The posterior, each multinomial row and the Bernoulli pair sum to 1",
    method="Each sum has the normal form 1. J stands for bayes.posterior's products of a prior "
    "and the likelihoods, whatever they are.",
    twin="the multinomial probabilities of a word sum to 1 over the classes",
    about=["bayes.posterior"],
)
def normalized(twin: bool) -> Steps:
    J = Vector("J", K, domain=nonnegative)
    posterior = Named("posterior", bayes.posterior.value.xreplace({bayes.joint: J.whole}))
    given = Given(J).assuming(above(Sum(J[k], k < K), 0))
    yield given.show("the posterior", equal(Sum(posterior[k], k < K), 1))

    given = Given(counts, alpha).assuming(above(bayes.N[k] + alpha * d, 0, k < K))
    summed, each = (k < K, j < d) if twin else (j < d, k < K)
    yield given.show("a multinomial row", equal(Sum(bayes.multinomial()[k, j], summed), 1, each))

    absent, present = (Named("b", bayes.bernoulli(x=Each(x, j < d))) for x in (0, 1))
    pair = equal(absent[j] + present[j], 1, j < d)
    given = Given(p).assuming(above(p[j], 0, j < d), below(p[j], 1, j < d))
    yield given.show("the Bernoulli pair", pair)
    yield witness("the pair at the ends", {p: [0, 1]}, pair)
