"""The discriminant is Bayes' rule, its boundary is a plane, and Fisher finds the same normal."""

from sympy import Expr, exp, log, pi, sqrt

from mlcanon.spec.catalogue.fitting import X
from mlcanon.spec.catalogue.laws import Steps, law
from mlcanon.spec.language.domains import nonzero, positive
from mlcanon.spec.language.nodes import Determinant, Each, Inverse, Named, Sum, half
from mlcanon.spec.language.symbols import K, d, i, j, k, n, r, u
from mlcanon.spec.language.variables import Scalar, Variable, Vector
from mlcanon.spec.lda import formulas as lda
from mlcanon.spec.lda.formulas import covariance, means, priors, two, two_means, two_priors, w, y
from mlcanon.spec.proving import facts
from mlcanon.spec.proving.given import Given, witness
from mlcanon.spec.proving.statements import above, at_least, at_most, below, equal, invertible

x = Vector("x", d)
centre = Named("c", Each((means[0, j] + means[1, j]) / 2, j < d))


def dot(one: Expr | Variable, another: Expr | Variable) -> Expr:
    return Sum(one[j] * another[j], j < d)


def form(matrix: Expr, vector: Expr | Variable) -> Expr:
    return Sum(vector[j] * matrix[j, u] * vector[u], j < d, u < d)


def lead(point: Expr | Variable, **others: Expr) -> Expr:
    """δ₁ − δ₀ at a point."""
    delta = Named("delta", lda.discriminant(X=Each(point[j], i < 1, j < d), K=2, **others))
    return delta[0, 1] - delta[0, 0]


@law(
    "The posterior is Bayes' rule for Gaussian classes with one covariance",
    method="The density's constant and its factor exp(−½xᵀΣ⁻¹x) are the same for every class.",
    twin="the posterior is the normalised likelihood",
    about=["lda.fit"],
)
def is_bayes_rule(twin: bool) -> Steps:
    spread = form(Inverse(covariance.whole), Each(X[i, j] - means[k, j], j < d))
    density = exp(-half * spread) / sqrt((2 * pi) ** d * Determinant(covariance.whole))
    joint = Named("J", Each(density if twin else priors[k] * density, k < K))
    bayes = equal(lda.posterior()[i, k], joint[k] / Sum(joint[r], r < K), i < n, k < K)
    yield Given(X, means, covariance, priors).show("the two agree", bayes)


@law("With two classes, δ₁ − δ₀ = normal·x + offset", twin="δ₁ − δ₀ = normal·x − offset")
def two_class_rule(twin: bool) -> Steps:
    offset = -lda.boundary_offset() if twin else lda.boundary_offset()
    given = Given(x, two_means, covariance, two_priors, stated=2)
    yield given.show("the two agree", equal(lead(x), dot(lda.boundary_normal(), x) + offset))


@law(
    "With equal priors, the boundary passes through the midpoint of the two means",
    twin="it does so with any priors",
)
def midpoint(twin: bool) -> Steps:
    shares = two_priors.whole if twin else Each(half, k < 2)
    given = Given(two_means, covariance, two_priors, stated=2)
    yield given.show("the discriminants tie", equal(lead(centre, priors=shares), 0))
    height = dot(lda.boundary_normal(), centre) + lda.boundary_offset(priors=shares)
    yield given.show("the plane holds it", equal(height, 0))


@law(
    "Unequal priors move the boundary from the midpoint, away from the likelier class",
    method="The normal does not depend on the priors, and −ln(π₁/π₀) has the sign of π₀ − π₁.",
    twin="they move it toward the likelier class",
)
def prior_shift(twin: bool) -> Steps:
    given = Given(x, two_means, covariance, two_priors, stated=2)
    normal, between = lda.boundary_normal(), Each(means[1, j] - means[0, j], j < d)
    undone = given.recall(facts.inverse_undoes(covariance.whole))
    definite = given.recall(facts.definite_form(covariance, normal))
    yield given.show(
        "the normal points toward class 1",
        at_least(dot(normal, between), 0),
        definite.gap - Sum(normal[j] * undone.gap[j, u] * between[u], j < d, u < d),
    )
    shift = Named("s", -log(priors[1] / priors[0]))
    from_midpoint = dot(normal, Each(x[j] - centre[j], j < d))
    yield given.show("the boundary lies at the shift s", equal(lead(x), from_midpoint - shift))

    for likelier, rarer in ((0, 1), (1, 0)):
        uneven, toward = above(priors[likelier], priors[rarer]), likelier if twin else rarer
        case, moved = given.assuming(uneven), (above if toward else below)(shift, 0)
        tangent = case.recall(facts.log_below_tangent(priors[rarer] / priors[likelier]))
        size = tangent.gap + uneven.gap / priors[likelier]
        yield case.show(f"it moves toward class {toward}", moved, size)


@law(
    "Dividing the scatter by n instead of n − K keeps every decision if the priors are equal, and "
    "can flip one if they are not",
    method="The change multiplies the covariance by t = (n − K)/n, which comes out of its inverse.",
    twin="it keeps every decision with any priors",
    about=["lda.fit"],
)
def divisor(twin: bool) -> Steps:
    pooled = lda.pooled_covariance()
    biased = Named("B", Each(lda.within_scatter()[j, u] / n, j < d, u < d))
    given = Given(X, y).assuming(above(n, K))
    yield given.show("the factor", equal(biased[j, u], (n - K) / n * pooled[j, u], j < d, u < d))

    t = Scalar("t", domain=positive)
    scaled = Named("T", Each(t * covariance[j, u], j < d, u < d))
    shares = priors.whole if twin else Each(1 / K, k < K)
    before = Named("D", lda.discriminant(priors=shares))
    after = Named("E", lda.discriminant(priors=shares, covariance=scaled))
    kept = equal(after[i, k] - after[i, r], (before[i, k] - before[i, r]) / t, i < n, k < K, r < K)
    given = Given(X, means, covariance, priors, t).assuming(invertible(scaled))
    yield given.show("equal priors", kept)

    fit = {"means": lda.class_means(), "priors": lda.class_priors()}
    yield witness(
        "unequal priors",
        {X: [[-2], [0], [2], [3], [5]], y: [0, 0, 0, 1, 1], x: [2.25]},
        below(lead(x, covariance=pooled, **fit), 0),
        above(lead(x, covariance=biased, **fit), 0),
    )


def scatter_along(direction: Variable) -> Expr:
    scatters = lda.projected_scatters(K=2, w=direction)
    return Named("s", scatters[0] + scatters[1])


@law(
    "Fisher's criterion does not depend on the length of w",
    twin="it grows with the square of the length",
)
def fisher_scale_free(twin: bool) -> Steps:
    t = Scalar("t", domain=nonzero)
    given = Given(X, two, w, t).assuming(above(scatter_along(w), 0))
    criterion = lda.fisher_criterion() * (t**2 if twin else 1)
    yield given.show("it is kept", equal(lda.fisher_criterion(w=Each(t * w[j], j < d)), criterion))


@law(
    "Fisher's criterion is wᵀS_B w / wᵀS_W w",
    twin="it is that quotient with the pooled covariance for S_W",
)
def fisher_quotient(twin: bool) -> Steps:
    within = form((lda.pooled_covariance if twin else lda.within_scatter)(K=2), w)
    given = Given(X, two, w).assuming(above(scatter_along(w), 0))
    given = given.assuming(above(n, 2)) if twin else given
    yield given.show("the denominators agree", equal(scatter_along(w), within))
    quotient = form(lda.between_scatter(), w) / within
    yield given.show("the quotients agree", equal(lda.fisher_criterion(), quotient))


@law(
    "S_W = (n − 2)Σ, so the normal of the LDA boundary is n − 2 times Fisher's direction",
    twin="S_W = (n − 1)Σ",
)
def fisher_equivalence(twin: bool) -> Steps:
    scatter, pooled = lda.within_scatter(K=2), lda.pooled_covariance(K=2)
    factor = n - 1 if twin else n - 2
    given = Given(X, two).assuming(above(n, 2))
    yield given.show("the scatter", equal(scatter[j, u], factor * pooled[j, u], j < d, u < d))

    given = given.assuming(invertible(scatter), invertible(pooled))
    normal = lda.boundary_normal(means=lda.class_means(K=2), covariance=pooled)
    yield given.show("the normal", equal(normal[j], factor * lda.fisher_direction()[j], j < d))


@law(
    "No direction has a larger criterion than Fisher's",
    method="s and s′ are the criteria's divisors. S_W·v is the difference of the means, so v has "
    "the criterion vᵀS_W v, and w has (vᵀS_W w)²/wᵀS_W w, which by Cauchy and Schwarz is no more.",
    twin="no direction has a larger criterion than the difference of the means",
    about=["lda.fit"],
)
def fisher_maximum(twin: bool) -> Steps:
    v, scatter = Vector("v", d), lda.within_scatter(K=2)
    # S_W = diag(4, 16) and g = (4, 4).
    rows = [[1, 2], [-1, -2], [5, 2], [3, 6]]
    data = {"X": rows, "y": [0, 0, 1, 1], "w": [3, 1]}
    given = Given(X, two, w, v, examples=[data | {"v": [1, 0.25]}, data | {"v": [4, 4]}])
    best = equal(v[j], (lda.gap if twin else lda.fisher_direction())[j], j < d)
    along_v, along_w = scatter_along(v), scatter_along(w)
    given = given.assuming(invertible(scatter), best, above(along_v, 0), above(along_w, 0))

    undone = given.recall(facts.inverse_undoes(scatter))
    solves = given.step(
        equal(Sum(scatter[j, u] * v[u], u < d), lda.gap[j], j < d),
        Sum(scatter[j, u] * best.gap[u] + undone.gap[j, u] * lda.gap[u], u < d),
    )
    p, q = (Sum(one[j] * (X[i, j] - lda.mu2[two[i], j]), j < d) for one in (v, w))
    shared, apart_v, apart_w = Sum(p * q, i < n), dot(v, lda.gap), dot(w, lda.gap)
    own = given.step(equal(along_v, apart_v), dot(v, solves.gap))
    other = given.step(equal(shared, apart_w), dot(w, solves.gap))
    bound = given.recall(facts.cauchy_schwarz(p, q, i < n))
    yield given.show(
        "it is the greatest",
        at_most(lda.fisher_criterion(), lda.fisher_criterion(w=v)),
        (bound.gap + other.gap * (shared + apart_w)) / along_w
        - own.gap * (along_v + apart_v) / along_v,
    )
