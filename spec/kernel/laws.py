"""Kernels are inner products."""

from sympy import Expr, Pow, sqrt

from mlcanon.spec.catalogue.fitting import X
from mlcanon.spec.catalogue.laws import Steps, law
from mlcanon.spec.kernel import formulas as kernel
from mlcanon.spec.kernel.formulas import Z, coef0, degree, gamma
from mlcanon.spec.language.nodes import Determinant, Each, Indicator, Is, Named, Sum
from mlcanon.spec.language.symbols import d, i, j, k, m, n, q, r, u
from mlcanon.spec.language.variables import Variable, Vector
from mlcanon.spec.proving.facts import exp_above_tangent
from mlcanon.spec.proving.given import Given
from mlcanon.spec.proving.statements import above, at_least, at_most, below, differs, equal


@law(
    "The polynomial kernel of degree 2 is φ(x)·φ(z), where φ(x) holds all products of two "
    "elements of (√γ·x, √coef0)",
    twin="φ(x) holds the products of two elements of (√γ·x, coef0)",
)
def feature_map(twin: bool) -> Steps:
    def phi(name: str, rows: Variable, row: Expr) -> Expr:
        last = coef0 if twin else sqrt(coef0)
        element = Indicator(j < d) * sqrt(gamma) * rows[row, j] + Is(j, d) * last
        longer = Named(name, Each(element, j < d + 1))
        return longer[j] * longer[u]

    inner = Sum(phi("x", X, i) * phi("z", Z, q), j < d + 1, u < d + 1)
    agree = equal(kernel.polynomial(degree=2)[i, q], inner, i < n, q < m)
    yield Given(X, Z, gamma, coef0).show("the two agree", agree)


@law(
    "The RBF kernel lies in (0, 1], and is 1 only where x = z",
    method="The kernel falls short of 1 by at least itself times γ‖x − z‖².",
    twin="it is below 1 everywhere",
)
def rbf_range(twin: bool) -> Steps:
    given = Given(X, Z, gamma, examples=[{"X": [[1, 2]], "Z": [[1, 2], [1, 3]], "gamma": 0.5}])
    value, square = kernel.rbf()[i, q], kernel.squared_distance()[i, q]
    yield given.show("it is positive", above(value, 0, i < n, q < m))
    tangent = given.recall(exp_above_tangent(gamma * square, i < n, q < m))
    shortfall = value * (tangent.gap[i, q] + gamma * square)
    bounded = (below if twin else at_most)(value, 1, i < n, q < m)
    yield given.show("it is at most 1", bounded, shortfall)
    yield given.show("it is 1 at x = z", equal(kernel.rbf(Z=X)[i, i], 1, i < n))

    given = given.fixing(i < n, q < m, u < d).assuming(differs(X[i, u], Z[q, u]))
    elsewhere = Sum((1 - Is(j, u)) * (X[i, j] - Z[q, j]) ** 2, j < d)
    given.step(above(square, 0), (X[i, u] - Z[q, u]) ** 2 + elsewhere)
    yield given.show("elsewhere it is below 1", below(value, 1), shortfall)


@law(
    "With Z = X, the linear, polynomial and RBF kernels give positive semidefinite matrices",
    proof="numerical",
    assumes="Sylvester's criterion: a symmetric matrix with positive leading minors is definite.",
    method="Only the minors are sampled. The rest is proved for all sizes.",
    twin="the polynomial kernel does so with a negative coef0 too",
)
def gram_is_psd(twin: bool) -> Steps:
    c = Vector("c", n)
    given = Given(X, gamma, coef0, degree, c).assuming(above(degree, 0))
    form = Sum(c[i] * kernel.linear(Z=X)[i, r] * c[r], i < n, r < n)
    yield given.show("linear", at_least(form, 0), Sum(Sum(c[i] * X[i, j], i < n) ** 2, j < d))

    polynomial = kernel.polynomial(Z=X, coef0=-coef0) if twin else kernel.polynomial(Z=X)
    for name, gram in (("polynomial", polynomial), ("RBF", kernel.rbf(Z=X))):
        yield given.show(f"{name}: symmetry", equal(gram[i, r], gram[r, i], i < n, r < n))
        lifted = gram[i, r] + Is(i, r) * Named("epsilon", Pow(2, -60, evaluate=False))
        minor = Determinant(Each(lifted, i < k + 1, r < k + 1))
        yield given.sample(f"{name}: the leading minors", above(minor, 0, k < n))
