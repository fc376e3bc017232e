"""The implementations of the `sklearn` target, by kind of model.

The target's Python may lack mlcanon, so these import nothing of it but the adapter module.
"""

from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]
Outputs = dict[str, Any]


def classified(model: Any, query: Array) -> Outputs:
    return {"probabilities": model.predict_proba(query), "labels": model.predict(query)}
