"""The program that makes an adapter file a target: `python worker.py ADAPTER.py`.

It keeps to syntax that every Python reads, so that one which is too old can say so.
"""

import importlib
import os
import sys

# multiprocessing runs this file again as __mp_main__ in each child that it spawns.
if __name__ in ("__main__", "__mp_main__"):
    version = sys.version_info[:2]
    if version < (3, 7):
        found = sys.executable + " is Python " + sys.version.split()[0]
        sys.exit(found + ", and adapters need Python 3.7 or later: choose another with --python")

    here = os.path.dirname(os.path.realpath(__file__))
    if sys.path and os.path.realpath(sys.path[0]) == here:
        del sys.path[0]

    # Our modules load under a private name, so they need no place on sys.path, and whichever
    # mlcanon this environment may have stays importable.
    package = type(sys)("_mlcanon")
    package.__path__ = [os.path.dirname(here)]
    sys.modules["_mlcanon"] = package
    importlib.import_module("_mlcanon.transport._loading").provide_adapter_module()

    if __name__ == "__main__":
        importlib.import_module("_mlcanon.transport._serving").serve(sys.argv[1])
