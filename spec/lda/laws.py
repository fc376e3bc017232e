"""The discriminant is Bayes' rule, its boundary is a plane, and Fisher finds the same normal."""

from sympy import Expr, exp, log, pi, sqrt

from mlcanon.spec.catalogue.laws import Steps, law
from mlcanon.spec.language.domains import nonzero, positive
from mlcanon.spec.language.nodes import Determinant, Each, Inverse, Sum, half
from mlcanon.spec.language.symbols import K, d, i, j, k, n, r, u
from mlcanon.spec.language.variables import Scalar, Variable, Vector
from mlcanon.spec.lda import formulas as lda
from mlcanon.spec.lda.formulas import X, covariance, means, priors, two, two_means, two_priors, w, y
from mlcanon.spec.proving import (
    Given,
    above,
    at_least,
    at_most,
    below,
    equal,
    invertible,
    witness,
)
from mlcanon.spec.proving.facts import definite_form, inverse_undoes, log_below_tangent

x = Vector("x", d)
midpoint = Each((means[0, j] + means[1, j]) / 2, j < d)


def dot(one: Expr | Variable, another: Expr | Variable) -> Expr:
    return Sum(one[j] * another[j], j < d)


def form(matrix: Expr, vector: Expr | Variable) -> Expr:
    return Sum(vector[j] * matrix[j, u] * vector[u], j < d, u < d)


def lead(point: Expr | Variable, **others: Expr) -> Expr:
    """δ₁ − δ₀ at a point."""
    delta = lda.discriminant.of(X=Each(point[j], i < 1, j < d), K=2, **others)
    return delta[0, 1] - delta[0, 0]


@law(
    "lda.is_bayes_rule",
    "The posterior is Bayes' rule for Gaussian classes with one covariance",
    proof="all sizes",
    method="The density's constant and its factor exp(−½xᵀΣ⁻¹x) are the same for every class and "
    "cancel. The inverse of a symmetric matrix is symmetric.",
    twin="the posterior is the normalised likelihood",
)
def is_bayes_rule(twin: bool) -> Steps:
    spread = form(Inverse(covariance.whole), Each(X[i, j] - means[k, j], j < d))
    density = exp(-half * spread) / sqrt((2 * pi) ** d * Determinant(covariance.whole))
    joint = Each(density if twin else priors[k] * density, k < K)
    bayes = equal(lda.posterior[i, k], joint[k] / Sum(joint[r], r < K), i < n, k < K)
    yield Given(X, means, covariance, priors).show("the two agree", bayes)


@law(
    "lda.two_class_rule",
    "With two classes, δ₁ − δ₀ = normal·x + offset",
    proof="all sizes",
    method="The two sides have one normal form, since the inverse of a symmetric matrix is "
    "symmetric.",
    twin="δ₁ − δ₀ = normal·x − offset",
)
def two_class_rule(twin: bool) -> Steps:
    offset = -lda.boundary_offset.value if twin else lda.boundary_offset.value
    given = Given(x, two_means, covariance, two_priors, stated=2)
    yield given.show("the two agree", equal(lead(x), dot(lda.boundary_normal.value, x) + offset))


@law(
    "lda.midpoint",
    "With equal priors, the boundary passes through the midpoint of the two means",
    proof="all sizes",
    method="Both δ₁ − δ₀ and normal·x + offset have the normal form 0 there.",
    twin="it does so with any priors",
)
def through_midpoint(twin: bool) -> Steps:
    shares = two_priors.whole if twin else Each(half, k < 2)
    given = Given(two_means, covariance, two_priors, stated=2)
    yield given.show("the discriminants tie", equal(lead(midpoint, priors=shares), 0))
    height = dot(lda.boundary_normal.value, midpoint) + lda.boundary_offset.of(priors=shares)
    yield given.show("the plane holds it", equal(height, 0))


@law(
    "lda.prior_shift",
    "Unequal priors move the boundary from the midpoint, away from the likelier class",
    proof="all sizes",
    method="The normal does not depend on the priors, and points toward class 1 as Σ is positive "
    "definite. Along it the boundary lies at −ln(π₁/π₀) from the midpoint, which has the sign of "
    "π₀ − π₁ by the lemma ln t ≤ t − 1.",
    twin="they move it toward the likelier class",
)
def prior_shift(twin: bool) -> Steps:
    given = Given(x, two_means, covariance, two_priors, stated=2)
    normal, between = lda.boundary_normal.value, Each(means[1, j] - means[0, j], j < d)
    undone = given.recall(inverse_undoes(covariance.whole))
    definite = given.recall(definite_form(covariance, normal))
    yield given.show(
        "the normal points toward class 1",
        at_least(dot(normal, between), 0),
        definite.gap - Sum(normal[j] * undone.gap[j, u] * between[u], j < d, u < d),
    )
    shift = -log(priors[1] / priors[0])
    from_midpoint = dot(normal, Each(x[j] - midpoint[j], j < d))
    yield given.show("the boundary lies at the shift", equal(lead(x), from_midpoint - shift))

    for likelier, rarer in ((0, 1), (1, 0)):
        uneven = above(priors[likelier], priors[rarer])
        case = given.assuming(uneven)
        tangent = case.recall(log_below_tangent(priors[rarer] / priors[likelier]))
        toward = likelier if twin else rarer
        yield case.show(
            f"it moves toward class {toward}",
            above(shift if toward else -shift, 0),
            tangent.gap + uneven.gap / priors[likelier],
        )


@law(
    "lda.divisor",
    "Dividing the scatter by n instead of n − K keeps every decision if the priors are equal, and "
    "can flip one if they are not",
    proof="all sizes",
    method="The change multiplies the covariance by t = (n − K)/n > 0, and with equal priors that "
    "divides each difference of discriminants by t. A witness of five rows shows the flip.",
    twin="it keeps every decision with any priors",
)
def divisor(twin: bool) -> Steps:
    pooled, biased = lda.pooled_covariance.value, Each(lda.within_scatter[j, u] / n, j < d, u < d)
    given = Given(X, y).assuming(above(n, K))
    yield given.show("t", equal(biased[j, u], (n - K) / n * pooled[j, u], j < d, u < d))

    t = Scalar("t", domain=positive)
    scaled = Each(t * covariance[j, u], j < d, u < d)
    shares = priors.whole if twin else Each(1 / K, k < K)
    before = lda.discriminant.of(priors=shares)
    after = lda.discriminant.of(priors=shares, covariance=scaled)
    kept = equal(after[i, k] - after[i, r], (before[i, k] - before[i, r]) / t, i < n, k < K, r < K)
    given = Given(X, means, covariance, priors, t).assuming(invertible(scaled))
    yield given.show("equal priors", kept)

    fit = {"means": lda.class_means.value, "priors": lda.class_priors.value}
    yield witness(
        "unequal priors",
        {X: [[-2], [0], [2], [3], [5]], y: [0, 0, 0, 1, 1], x: [2.25]},
        below(lead(x, covariance=pooled, **fit), 0),
        above(lead(x, covariance=biased, **fit), 0),
    )


def scatter_along(direction: Expr) -> Expr:
    scatters = lda.projected_scatters.of(K=2, w=direction)
    return scatters[0] + scatters[1]


@law(
    "lda.fisher_scale_free",
    "Fisher's criterion does not depend on the length of w",
    proof="all sizes",
    method="For any t ≠ 0, the factor t² comes out of the numerator and the denominator.",
    twin="it grows with the square of the length",
)
def fisher_scale_free(twin: bool) -> Steps:
    t = Scalar("t", domain=nonzero)
    given = Given(X, two, w, t).assuming(above(scatter_along(w.whole), 0))
    criterion = lda.fisher_criterion.value * (t**2 if twin else 1)
    yield given.show(
        "it is kept", equal(lda.fisher_criterion.of(w=Each(t * w[j], j < d)), criterion)
    )


@law(
    "lda.fisher_quotient",
    "Fisher's criterion is wᵀS_B w / wᵀS_W w",
    proof="all sizes",
    method="The denominators have one normal form, because each row is in just one class, and so "
    "have the quotients.",
    twin="it is that quotient with the pooled covariance for S_W",
)
def fisher_quotient(twin: bool) -> Steps:
    within = form((lda.pooled_covariance if twin else lda.within_scatter).of(K=2), w)
    given = Given(X, two, w).assuming(above(scatter_along(w.whole), 0))
    given = given.assuming(above(n, 2)) if twin else given
    yield given.show("the denominators agree", equal(scatter_along(w.whole), within))
    quotient = form(lda.between_scatter.value, w) / within
    yield given.show("the quotients agree", equal(lda.fisher_criterion.value, quotient))


@law(
    "lda.fisher_equivalence",
    "S_W = (n − 2)Σ, so the normal of the LDA boundary is n − 2 times Fisher's direction",
    proof="all sizes",
    method="With the class means and the pooled covariance put in, the factor n − 2 > 0 comes out "
    "of the inverse.",
    twin="S_W = (n − 1)Σ",
)
def fisher_equivalence(twin: bool) -> Steps:
    scatter, pooled = lda.within_scatter.of(K=2), lda.pooled_covariance.of(K=2)
    factor = n - 1 if twin else n - 2
    given = Given(X, two).assuming(above(n, 2))
    yield given.show("the scatter", equal(scatter[j, u], factor * pooled[j, u], j < d, u < d))

    given = given.assuming(invertible(scatter), invertible(pooled))
    normal = lda.boundary_normal.of(means=lda.class_means.of(K=2), covariance=pooled)
    direction = lda.fisher_direction.value
    yield given.show("the normal", equal(normal[j], factor * direction[j], j < d))


@law(
    "lda.fisher_maximum",
    "No direction has a larger criterion than Fisher's",
    proof="numerical",
    method="On drawn data, Fisher's direction is compared with a drawn one, and with itself after "
    "a small step either way along the drawn one.",
    twin="no direction has a larger criterion than the difference of the means",
)
def fisher_maximum(twin: bool) -> Steps:
    best = lda.gap if twin else lda.fisher_direction.value
    given = Given(X, two, w.within(nonzero)).assuming(
        invertible(lda.within_scatter.of(K=2)), above(dot(lda.gap, lda.gap), 0)
    )
    top = lda.fisher_criterion.of(w=best)
    yield given.sample("any direction", at_most(lda.fisher_criterion.value, top))
    nearby = Each(best[j] + (2 * k - 1) * w[j] / 2**20, j < d)
    yield given.sample("one nearby", at_most(lda.fisher_criterion.of(w=nearby), top, k < 2))
