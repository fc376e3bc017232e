"""Whether code agrees with the spec: `check` a target, or `judge` one answer."""

import importlib
from typing import TYPE_CHECKING

__all__ = ["Cause", "Finding", "Known", "Report", "Result", "UsageError", "check", "judge"]

if TYPE_CHECKING:
    from mlcanon.conformance.base.errors import UsageError
    from mlcanon.conformance.checking.api import check
    from mlcanon.conformance.checking.given import judge
    from mlcanon.conformance.judging.results import Finding, Result
    from mlcanon.conformance.reporting.causes import Cause
    from mlcanon.conformance.reporting.report import Known, Report
else:
    _HOMES = {
        "Cause": "reporting.causes",
        "Finding": "judging.results",
        "Known": "reporting.report",
        "Report": "reporting.report",
        "Result": "judging.results",
        "UsageError": "base.errors",
        "check": "checking.api",
        "judge": "checking.given",
    }

    # Adapters import this package too, and must not pay for sympy.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
