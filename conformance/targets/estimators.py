"""The adapter for MODULE:NAME. It runs in the user's environment, from Python 3.8 on.

It only finds the estimators and metrics, describes them and runs code. The suite writes that code,
so the script in a finding is what was run.
"""

import json
import os
import sys

# On cases this small, threads only spin against the other jobs.
for _variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(_variable, "1")
os.environ.setdefault("OMP_WAIT_POLICY", "passive")

from _estimators.serving import offer  # noqa: E402

offer(**json.loads(sys.argv[1]))
