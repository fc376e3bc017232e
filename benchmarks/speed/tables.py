"""Markdown tables, printed row by row."""

from collections.abc import Iterable


def row(cells: Iterable[object]) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(title: str, *columns: str) -> None:
    print(f"\n## {title}\n")
    row(columns)
    print("|---" * len(columns) + "|")


def figure(value: float | None) -> str:
    """Three digits, or nothing for what was not measured."""
    return "" if value is None else f"{float(f'{value:.3g}'):g}"


def times(ratio: float | None) -> str:
    return "" if ratio is None else f"{ratio:.1f}×" if ratio >= 2 else f"{ratio:.2f}×"


def megabytes(size: float | None) -> str:
    return "" if size is None else f"{size / 1e6:.0f}" if size >= 1e7 else f"{size / 1e6:.1f}"
