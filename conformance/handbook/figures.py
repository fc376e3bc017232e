"""Pictures of what the reference computes. Run as a program, it prints them as JSON, by family.

The site runs it with numba's compiler off: on data this small, compiling would be all of the time.
"""

import json
import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

from mlcanon.conformance.handbook.axes import Axes, Axis, Point, Shape
from mlcanon.reference import gmm, lda, svm, tree
from mlcanon.spec.language.draw import seeded

Floats = NDArray[np.float64]
_COLOURS = ("series-1", "series-2", "series-3")
_SHAPES: tuple[Shape, ...] = ("dot", "square", "cross")
_FAR = np.array([-20.0, 20.0])


class Figure(TypedDict):
    panels: list[tuple[str, str]]
    """Each one's heading and SVG."""
    caption: str


def _cloud(name: str, count: int, centre: Point, spreads: Point, degrees: float) -> Floats:
    """Gaussian rows, the same on every machine."""
    integer, turn = seeded(name), math.radians(degrees)
    normal = [NormalDist().inv_cdf(integer(1, 999) / 1000) for _ in range(2 * count)]
    rotation = np.array([[math.cos(turn), math.sin(turn)], [-math.sin(turn), math.cos(turn)]])
    rows: Floats = np.reshape(normal, (count, 2)) * spreads @ rotation + centre
    return rows.round(2)


def _plane(width: float, *, bare: bool = False) -> Axes:
    """A unit is as long on both axes, so right angles look right."""
    if bare:
        return Axes(Axis(-5, 5), Axis(-4, 4), width, 0.8 * width, left=1)
    ticks = range(-4, 5, 2)
    return Axes(Axis(-5, 5, "x₀", ticks), Axis(-4, 4, "x₁", ticks), width, 0.8 * width, left=42)


def _points(rows: Floats) -> list[Point]:
    return [(x, y) for x, y in rows.tolist()]


def _scatter(axes: Axes, rows: Floats, classes: Sequence[int], size: float = 3.5) -> None:
    for point, label in zip(_points(rows), classes, strict=True):
        axes.mark(point, _COLOURS[label], _SHAPES[label], size=size)


def margin() -> Figure:
    X = np.vstack(
        [
            _cloud("svm a", 16, (-2, -1.2), (1.3, 0.8), -40),
            _cloud("svm e", 16, (2, 1.1), (1.1, 0.75), -60),
        ]
    )
    classes = [0] * 16 + [1] * 16
    model = svm.fit_hard(X, [2 * label - 1 for label in classes])
    w, axes = model.w, _plane(420)

    def level(score: float) -> list[Point]:
        return _points(
            w * (score - model.b) / (w @ w) + np.outer(_FAR, [-w[1], w[0]]) / math.hypot(*w)
        )

    axes.area([*level(-1), *reversed(level(1))], "muted")
    axes.line(level(0), "ink")
    for label in (0, 1):
        axes.line(level(2 * label - 1), _COLOURS[label], width=1.2, dashed=True)
    _scatter(axes, X, classes)
    support = model.alpha > 0
    for point, alpha in zip(_points(X[support]), model.alpha[support], strict=True):
        axes.mark(point, "ink", "ring", size=8, tip=f"α = {alpha:.3g}")
    return Figure(
        panels=[("", axes.svg("Two classes, the band between them, and its support vectors"))],
        caption=f"The widest margin, from svm.fit_hard. Dots have y = −1, and squares y = +1. The "
        f"solid line is w·x + b = 0, and the dashed ones, where it is ±1, are {svm.margin(w):.2f} "
        f"apart. Only the {support.sum()} ringed rows have α > 0: without the other "
        f"{len(X) - support.sum()}, the line would be the same.",
    )


def projection() -> Figure:
    X = np.vstack(
        [
            _cloud("lda a", 20, (-1, 0.5), (1.3, 0.35), 50),
            _cloud("lda b", 20, (1, 0.5), (1.3, 0.35), 50),
        ]
    )
    y = [0] * 20 + [1] * 20
    means = lda.class_means(X, y)
    directions = {
        "Along the means": means[1] - means[0],
        "Fisher's direction": lda.fisher_direction(X, y),
    }
    panels = []
    for name, w in directions.items():
        axes, unit = _plane(330, bare=True), w / math.hypot(*w)
        origin = X.mean(axis=0) + 2.9 * np.array([unit[1], -unit[0]])
        feet = origin + np.outer((X - origin) @ unit, unit)
        axes.line(_points(origin + np.outer(_FAR, unit)), "ink", width=1.2)
        for start, end in zip(_points(X), _points(feet), strict=True):
            axes.line([start, end], "rule", width=0.8)
        _scatter(axes, X, y, size=3)
        for foot, label in zip(_points(feet), y, strict=True):
            axes.mark(foot, _COLOURS[label], "ring", size=2.5)
        heading = f"{name}: criterion {lda.fisher_criterion(X, y, w):.2f}"
        panels.append((heading, str(axes.svg(f"Two classes, projected onto a line. {heading}"))))
    return Figure(
        panels=panels,
        caption="The same rows, projected onto two lines. Along the difference of the means, the "
        "classes overlap. Along lda.fisher_direction the means are closer, but each class is far "
        "narrower, and lda.fisher_criterion is at its greatest.",
    )


def impurities() -> Figure:
    ticks = [step / 5 for step in range(6)]
    x, y = Axis(0, 1, "share of the first class", ticks), Axis(0, 1.1, "impurity", ticks)
    axes = Axes(x, y, 420, 280)
    shares = [step / 200 for step in range(201)]
    curves = {
        "entropy, in bits": tree.entropy,
        "Gini impurity": tree.gini,
        "error rate": tree.misclassification,
    }
    for (name, impurity), colour, height in zip(
        curves.items(), _COLOURS, (1.05, 0.55, 0.3), strict=True
    ):
        axes.line([(p, impurity([p, 1 - p])) for p in shares], colour)
        axes.text((0.5, height), name, colour)
    return Figure(
        panels=[("", axes.svg("Three impurities against the share of one of two classes"))],
        caption="tree.entropy, tree.gini and tree.misclassification for two classes. A split "
        "replaces a point of a curve by a point on a chord below it, and gains the gap. The error "
        "rate is straight on either side of ½, so children on one side gain nothing.",
    )


def ellipses() -> Figure:
    X = np.vstack(
        [
            _cloud("gmm a", 45, (-2.4, 1.2), (1.1, 0.4), 50),
            _cloud("gmm b", 45, (0.3, -1.8), (1.4, 0.45), -10),
            _cloud("gmm c", 45, (2.4, 1.4), (0.9, 0.55), -50),
        ]
    )
    start = [1 / 3] * 3, [[-2, -2], [2, -1], [0, 2]], [np.eye(2)] * 3
    turns = np.linspace(0, 2 * math.pi, 73)
    circle, panels = np.column_stack([np.cos(turns), np.sin(turns)]), []
    for steps in (0, 1, 10, 30):
        model, axes = gmm.fit(X, *start, steps), _plane(330, bare=True)
        for mean, covariance, colour in zip(model.means, model.covariances, _COLOURS, strict=True):
            outline = _points(mean + 2 * circle @ np.linalg.cholesky(covariance).T)
            axes.area(outline, colour, opacity=0.1)
            axes.line(outline, colour, width=1.5)
        _scatter(axes, X, model.labels(X).tolist(), size=2.3)
        name = f"After {steps} step{'s' * (steps > 1)}" if steps else "The start"
        heading = f"{name}: log-likelihood {model.log_likelihood:.1f}".replace(" -", " −")
        panels.append((heading, str(axes.svg(f"Three Gaussians over the rows. {heading}"))))
    return Figure(
        panels=panels,
        caption="EM from a poor start, by gmm.fit. Each ellipse lies two standard deviations from "
        "its component's mean, and each row has the mark of its likeliest component.",
    )


if __name__ == "__main__":
    print(
        json.dumps({"svm": margin(), "lda": projection(), "tree": impurities(), "gmm": ellipses()})
    )
