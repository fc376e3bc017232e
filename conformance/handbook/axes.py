"""Small SVG plots. Each colour is a CSS variable, so a plot follows the page's theme."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from markupsafe import Markup

Point = tuple[float, float]
Shape = Literal["dot", "square", "ring", "cross"]


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    label: str = ""
    ticks: Sequence[float] = ()

    def share(self, value: float) -> float:
        return (value - self.low) / (self.high - self.low)

    def marks(self) -> list[tuple[float, str]]:
        return [(self.share(tick), f"{tick:g}".replace("-", "−")) for tick in self.ticks]


def _tag(name: str, content: str = "", /, **attributes: str | float) -> Markup:
    pairs = Markup().join(
        Markup(' {}="{}"').format(
            key.rstrip("_").replace("_", "-"), value if isinstance(value, str) else f"{value:.1f}"
        )
        for key, value in attributes.items()
    )
    return Markup("<{0}{1}>{2}</{0}>").format(name, pairs, content)


@dataclass
class Axes:
    """`colour` names a variable of the stylesheet, as "series-1" does. All text is escaped."""

    x: Axis
    y: Axis
    width: float
    """Of the plotting area, in pixels. The picture shrinks to fit a narrower page."""
    height: float
    left: float = 46
    """The room for the vertical axis's ticks and label."""
    _drawn: list[Markup] = field(default_factory=list, init=False)

    def _place(self, point: Point) -> Point:
        return self.width * self.x.share(point[0]), self.height * (1 - self.y.share(point[1]))

    def _path(self, points: Iterable[Point]) -> str:
        return " ".join(f"{x:.1f},{y:.1f}" for x, y in map(self._place, points))

    def _clipped(self, shape: Markup) -> None:
        # An inner <svg> clips, and unlike a clip path needs no id that is unique on the page.
        self._drawn.append(_tag("svg", shape, width=self.width, height=self.height))

    def line(
        self, points: Iterable[Point], colour: str, *, width: float = 2, dashed: bool = False
    ) -> None:
        style = f"fill:none;stroke:var(--{colour});stroke-width:{width}"
        style += ";stroke-dasharray:5 4" * dashed
        self._clipped(_tag("polyline", points=self._path(points), style=style))

    def area(self, points: Iterable[Point], colour: str, *, opacity: float = 0.14) -> None:
        style = f"fill:var(--{colour});fill-opacity:{opacity}"
        self._clipped(_tag("polygon", points=self._path(points), style=style))

    def mark(
        self, point: Point, colour: str, shape: Shape, *, size: float = 3.5, tip: str = ""
    ) -> None:
        x, y = self._place(point)
        title = _tag("title", tip) if tip else ""
        filled, stroked = f"fill:var(--{colour})", f"fill:none;stroke:var(--{colour})"
        if shape in ("dot", "ring"):
            style = filled if shape == "dot" else f"{stroked};stroke-width:1.5"
            self._drawn.append(_tag("circle", title, cx=x, cy=y, r=size, style=style))
            return
        start, side = f"M{x - 0.9 * size:.1f} {y - 0.9 * size:.1f}", f"{1.8 * size:.1f}"
        if shape == "square":
            path, style = f"{start}h{side}v{side}h-{side}z", filled
        else:
            path = f"{start}l{side} {side}m0 -{side}l-{side} {side}"
            style = f"{stroked};stroke-width:2"
        self._drawn.append(_tag("path", title, d=path, style=style))

    def text(self, point: Point, text: str, colour: str) -> None:
        x, y = self._place(point)
        style = f"fill:var(--{colour})"
        self._drawn.append(_tag("text", text, x=x, y=y + 4, text_anchor="middle", style=style))

    def _frame(self) -> Iterable[Markup]:
        for share, text in self.x.marks():
            x = self.width * share
            yield _tag("path", d=f"M{x:.1f} 0v{self.height}", class_="grid")
            yield _tag("text", text, x=x, y=self.height + 16, text_anchor="middle")
        for share, text in self.y.marks():
            y = self.height * (1 - share)
            yield _tag("path", d=f"M0 {y:.1f}h{self.width}", class_="grid")
            yield _tag("text", text, x=-7, y=y + 4, text_anchor="end")
        yield _tag("rect", width=self.width, height=self.height, class_="frame")
        yield _tag("text", self.x.label, x=self.width / 2, y=self.height + 34, text_anchor="middle")
        turned = f"translate({13 - self.left} {self.height / 2}) rotate(-90)"
        yield _tag("text", self.y.label, transform=turned, text_anchor="middle")

    def svg(self, description: str) -> Markup:
        """The description is what a screen reader says."""
        width = self.left + self.width + 16
        height = self.height + (50 if self.x.label else 12)
        return _tag(
            "svg",
            Markup().join([*self._frame(), *self._drawn]),
            viewBox=f"{-self.left} -8 {width} {height}",
            width=width,
            height=height,
            class_="plot",
            role="img",
            aria_label=description,
        )
