"""`python -m benchmarks.mutation`, from the repository's root."""

import os
import sys

# Libraries read these when they are first imported. A fork keeps only one thread.
os.environ.update(
    NUMBA_DISABLE_JIT="1", NUMBA_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1"
)

if __name__ == "__main__":
    from benchmarks.mutation.command import main

    sys.exit(main())
