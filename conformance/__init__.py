"""Whether code agrees with the spec: `check` a target, or `judge` one answer."""

import importlib
from typing import TYPE_CHECKING

__all__ = ["Finding", "Known", "Report", "Result", "UsageError", "check", "judge"]

if TYPE_CHECKING:
    from mlcanon.conformance.api import check, judge
    from mlcanon.conformance.errors import UsageError
    from mlcanon.conformance.report import Finding, Known, Report, Result
else:
    # Adapters import this package too, and must not pay for sympy.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        home = "api" if name.islower() else "errors" if name == "UsageError" else "report"
        return getattr(importlib.import_module(f"{__name__}.{home}"), name)

    def __dir__() -> list[str]:
        return __all__
