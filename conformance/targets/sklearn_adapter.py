"""scikit-learn as a target. The implementations are in the folder `_sklearn` beside this file.

They turn off what the catalogue lacks through the library's own settings, and repair no result.
"""

import warnings
from importlib import import_module

import sklearn
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from mlcanon.conformance.adapter import describe

describe("scikit-learn", sklearn.__version__)

# As any adapter's neighbours are, they are found by way of its folder.
for part in ("margins", "trees", "linear", "ensembles", "bayesian", "networks", "unsupervised"):
    import_module(f"_sklearn.{part}")

# A solver that says it stopped short has refused the case, and has not given a wrong answer.
warnings.simplefilter("error", ConvergenceWarning)
threadpool_limits(1)  # on cases this small, threads only spin against the other jobs
