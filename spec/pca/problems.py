"""Fitting principal components."""

from sympy import Expr, sqrt

from mlcanon.spec.catalogue.entries import Problem
from mlcanon.spec.catalogue.fitting import X, query
from mlcanon.spec.catalogue.judged import Cost, Requirement, Variant
from mlcanon.spec.catalogue.statement import Condition, Statement, equals
from mlcanon.spec.language.domains import whole
from mlcanon.spec.language.nodes import Each, Eigenvalues, Is, Min, Named, Sum
from mlcanon.spec.language.statements import Eq, ForAll, Scaled
from mlcanon.spec.language.symbols import d, j, k, m, n, r, u
from mlcanon.spec.language.variables import Matrix, Size, Vector
from mlcanon.spec.pca import formulas as pca
from mlcanon.spec.pca.formulas import Sigma, components, dimensions, mu

eigenvalues = Named("lambda", Eigenvalues(Sigma))
_kept = Sum(pca.projected_variance.of(w=Each(components[k, j], j < d)), k < dimensions)
_images = Named("v", Each(Sum(Sigma[j, u] * components[k, u], u < d), k < dimensions, j < d))
_dot = Sum(components[k, j] * components[r, j], j < d)
_orthonormal = ForAll(k < dimensions, r < dimensions, Scaled(Eq(_dot, Is(k, r)), 1))


def _fit(place: Expr = k, origin: Expr = mu) -> Statement:
    """A stable solver errs in proportion to the largest eigenvalue, in the small ones too."""
    own, largest = eigenvalues[place], eigenvalues[0]
    residual = _images[k, j] - own * components[k, j]
    conditions = [
        equals("mean", "the mean of each column", mu),
        equals(
            "variances",
            "the largest eigenvalues of the covariance, in falling order",
            Each(own, k < dimensions),
            floor=largest,
        ),
        equals(
            "singular_values",
            "the largest singular values of the centred X, in falling order",
            Each(sqrt((n - 1) * own), k < dimensions),
        ),
        # An eigensolver's loss of orthogonality grows with the order of the matrix.
        Condition("orthonormal", "the components are orthonormal", _orthonormal, floor=d),
        Condition(
            "components",
            "Σw = λw for the largest eigenvalues, in falling order",
            ForAll(k < dimensions, Scaled(Eq(sqrt(Sum(residual**2, j < d)), 0), largest)),
            floor=largest,
        ),
        # An SVD gives the rows' projections as US, which errs in proportion to the largest of S.
        equals(
            "projections",
            "each query less the mean, along the components",
            pca.project.of(X=query, mean=origin),
            floor=sqrt((n - 1) * largest),
        ),
    ]
    return Statement(conditions, maximise=_kept, over=[components], subject_to=[_orthonormal])


fit = Problem(
    "pca.fit",
    "The orthonormal directions of greatest variance",
    inputs=[X, Size(dimensions, domain=whole(1, drawn=(1, 3))), query],
    outputs=[
        Vector("mean", d),
        components,
        Vector("variances", dimensions),
        Vector("singular_values", dimensions),
        Matrix("projections", m, dimensions),
    ],
    statement=_fit,
    requires=[
        pca.two_rows,
        Requirement("dimensions is at most d", lambda v: v["dimensions"] <= v["d"]),
    ],
    conventions={
        "divisor n": Variant(outputs={"variances": lambda got, v: got * v["n"] / (v["n"] - 1)})
    },
    mistakes={
        "no divisor": Variant(outputs={"variances": lambda got, v: got / (v["n"] - 1)}),
        "standard deviations": Variant(outputs={"variances": lambda got, v: got**2}),
        "smallest first": Variant({"place": d - 1 - k}),
        "projections not centred": Variant({"origin": Each(0, j < d)}),
    },
    assumptions=[
        "What matters in the data is linear, and has large variance.",
        "The features are in comparable units.",
    ],
    cost=Cost(
        time=n * d * Min(n, d),
        space=n * d,
        prediction=dimensions * d,
        parameters=dimensions * d,
    ),
    note="Signs are free, and so are rotations among equal eigenvalues. Where an answer "
    "has no components, they are the leading eigenvectors.",
)
