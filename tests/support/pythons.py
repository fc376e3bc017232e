"""Finds other versions of Python."""

import os
import shutil
import subprocess
from pathlib import Path


def find_python(version):
    """From pyenv or the PATH, or None. A pyenv shim on the PATH may lead nowhere."""
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    for path in (*pyenv.glob(f"versions/{version}.*/bin/python"), shutil.which(f"python{version}")):
        if path and subprocess.run([path, "-c", ""], capture_output=True).returncode == 0:
            return path
    return None
