"""Each of Lloyd's two steps is the best that can be done while the other's result is held."""

from sympy import Expr

from mlcanon.spec.catalogue.fitting import X
from mlcanon.spec.catalogue.laws import Steps, law
from mlcanon.spec.kmeans import formulas as kmeans
from mlcanon.spec.kmeans.formulas import N, assignment, centers, clusters, partition, to_centre
from mlcanon.spec.language.nodes import Each, Is, MaxOver, MinOver, Named, Sum
from mlcanon.spec.language.symbols import d, i, j, k, n
from mlcanon.spec.language.variables import Matrix
from mlcanon.spec.proving.facts import extremum_bounds
from mlcanon.spec.proving.given import Given
from mlcanon.spec.proving.statements import at_most, equal


@law(
    "A cluster's mean minimises its sum of squares",
    method="Any other point adds its squared distance from the mean, once for each row.",
    twin="the mean of all the rows minimises each cluster's sum of squares",
    about=["kmeans.fit"],
)
def mean_is_optimal(twin: bool) -> Steps:
    def within(points: Expr) -> Expr:
        squares = Sum(Is(assignment[i], k) * Sum((X[i, j] - points[k, j]) ** 2, j < d), i < n)
        return Named("S", squares)

    means = Each(Sum(X[i, j], i < n) / n, k < clusters, j < d) if twin else kmeans.update()
    yield Given(X, centers, partition).show(
        "no point does better",
        at_most(within(means), within(centers.whole), k < clusters),
        N[k] * Sum((means[k, j] - centers[k, j]) ** 2, j < d),
    )


@law(
    "Neither assigning nor updating raises the objective",
    method="Assigning gives each row the least of its squared distances. Updating lowers the "
    "objective by the square of each centre's move, once for each of its rows.",
    twin="assigning each row to its farthest centre does not raise it",
    about=["kmeans.fit", "kmeans.assign"],
)
def objective_decreases(twin: bool) -> Steps:
    given, before = Given(X, centers, assignment), kmeans.objective()
    choice, least = kmeans.assign.value.function, MinOver(to_centre, k < clusters)
    given.step(equal(-MaxOver(choice.function, *choice.limits), least, i < n))
    bound = given.recall(extremum_bounds(least, i < n))
    after = Sum(MaxOver(to_centre, k < clusters) if twin else least, i < n)
    excess = Sum(Is(assignment[i], k) * bound.gap[i, k], k < clusters, i < n)
    yield given.show("assigning", at_most(after, before), excess)

    means = Matrix("means", clusters, d)
    pairs = {"X": [[0], [2], [10], [14]], "assignment": [0, 0, 1, 1]}
    example = pairs | {"centers": [[0], [14]], "means": [[1], [12]]}
    updated = equal(means[k, j], kmeans.update()[k, j], k < clusters, j < d)
    given = Given(X, centers, partition, means, examples=[example]).assuming(updated)
    move = means[k, j] - centers[k, j]
    gain = Sum(N[k] * move**2, j < d, k < clusters)
    zero = Sum(N[k] * move * updated.gap[k, j], j < d, k < clusters)
    yield given.show("updating", at_most(kmeans.objective(centers=means), before), gain - 2 * zero)
