"""The types of arguments and results.

numpy's ArrayLike admits str, and both it and NDArray contain Any, so neither is used here.
"""

from collections.abc import Sequence
from typing import Protocol, SupportsFloat, SupportsIndex, TypeAlias

import numpy as np


class SupportsArray(Protocol):
    """A numpy array of any dtype, a data frame, a tensor."""

    def __array__(self) -> object: ...


class Sparse(Protocol):
    """A scipy sparse matrix or array, in any format."""

    def tocsr(self) -> object: ...


# Arguments. Real and Whole admit numpy's scalars, which float and int do not.
Real: TypeAlias = SupportsFloat
Whole: TypeAlias = SupportsIndex
Vector: TypeAlias = Sequence[float] | SupportsArray
Matrix: TypeAlias = Sequence[Vector] | SupportsArray
Counts: TypeAlias = Matrix | Sparse
Array3: TypeAlias = Sequence[Matrix] | SupportsArray
Array4: TypeAlias = Sequence[Array3] | SupportsArray

# Results, and the arguments of kernels.
Floats: TypeAlias = np.ndarray[tuple[int, ...], np.dtype[np.float64]]
Ints: TypeAlias = np.ndarray[tuple[int, ...], np.dtype[np.int64]]
Bools: TypeAlias = np.ndarray[tuple[int, ...], np.dtype[np.bool_]]
