"""scikit-learn as a target. The implementations are in the folder `_sklearn` beside this file.

They turn off what the catalogue lacks through the library's own settings, and repair no result.
"""

import re
import warnings
from functools import partial
from typing import TYPE_CHECKING

import sklearn._loss
import sklearn.cluster
import sklearn.covariance
import sklearn.decomposition
import sklearn.discriminant_analysis
import sklearn.ensemble
import sklearn.gaussian_process
import sklearn.isotonic
import sklearn.linear_model
import sklearn.manifold
import sklearn.metrics
import sklearn.mixture
import sklearn.naive_bayes
import sklearn.neighbors
import sklearn.neural_network
import sklearn.preprocessing
import sklearn.svm
import sklearn.tree
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from mlcanon.conformance.adapter import _DENSE, _FORMS, describe, implements

if TYPE_CHECKING:
    from ._sklearn import implementations
    from ._sklearn.transcript import transcribe
else:  # as any adapter's neighbours are, it is found by way of its folder
    from _sklearn import implementations
    from _sklearn.transcript import transcribe

describe("scikit-learn", sklearn.__version__)
_RELEASE = tuple(map(int, sklearn.__version__.split(".")[:2]))
# By "id label". Given sparse rows, its neighbour trees give way to brute force.
_TAKES_SPARSE = re.compile(
    r"(adaboost|forest|glm|kernel|kmeans|linear|logistic|svm|tree)\.\w+ (?!svd|LassoLars)"
    r"|(dbscan|knn)\.\w+ default|(gboost|mlp|tsne)\.fit |tsne.bandwidths|metric.silhouette"
    r"|bayes.fit_(multinomial|bernoulli)" + "|pca.fit" * (_RELEASE >= (1, 5))
)
# Private functions answer these, and take only what the estimators have validated.
_PRIVATE = re.compile(r"gboost.(loss|residuals|initial)|logistic.cost|tsne.(cost|gradient)")

for one in implementations():
    is_sparse = _TAKES_SPARSE.match(f"{one.id} {one.options.get('label', 'default')}")
    forms = () if _PRIVATE.match(one.id) else _FORMS if is_sparse else _DENSE
    options = {"forms": forms, "names": one.classes, **one.options}
    if one.id == "lda.fit" and "label" not in options and _RELEASE < (1, 9):
        # The svd solver then divided by n − K.
        options["conventions"] = [name for name in options["conventions"] if name != "divisor n"]
    if one.id == "forest.fit" and _RELEASE >= (1, 9):
        options["conventions"] = ["soft voting"]  # the weights became the chances of the draws
    offered = implements(one.id, **options)(partial(one.function, sklearn))
    vars(offered)["_transcribe"] = partial(transcribe, one.function, sklearn)

# A solver that says it stopped short has refused the case, and has not given a wrong answer.
warnings.simplefilter("error", ConvergenceWarning)
threadpool_limits(1)  # on cases this small, threads only spin against the other jobs
