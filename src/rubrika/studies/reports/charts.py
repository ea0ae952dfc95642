"""Where the marks of a chart go. The template charts.html draws them as SVG."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from math import ceil, floor, log, log10
from typing import NamedTuple

WIDTH, HEIGHT = 360, 270
LEFT, RIGHT, TOP, BOTTOM = 54, 342, 10, 226


class Axis(NamedTuple):
    title: str
    low: float
    high: float
    ticks: dict[float, str]
    logarithmic: bool = False

    def share(self, value: float) -> float:
        """Return how far along the axis a value is, from 0 to 1."""
        value = min(max(value, self.low), self.high)
        if self.logarithmic:
            return log(value / self.low) / log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)


def percent_axis(title: str, least: float = 0.0) -> Axis:
    """Return an axis from a round figure at or under `least` up to 100%."""
    step = next(step for step in (1, 2, 5, 10, 20) if 5 * step >= 100 * (1 - max(least, 0)))
    low = min(floor(100 * max(least, 0) / step) * step, 100 - 2 * step)
    return Axis(title, low / 100, 1, {tick / 100: f"{tick}%" for tick in range(low, 101, step)})


def count_axis(title: str, most: int) -> Axis:
    step = next(
        step for power in range(12) for step in (10**power, 2 * 10**power, 5 * 10**power) if 5 * step >= most
    )
    high = max(ceil(most / step), 1) * step
    return Axis(title, 0, high, {tick: f"{tick:,}" for tick in range(0, high + 1, step)})


def size_axis(title: str, most: int) -> Axis:
    high = max(most, 10) * 1.3
    return Axis(
        title, 0.8, high, {10**power: f"{10**power:,}" for power in range(int(log10(high)) + 1)}, True
    )


class Dot(NamedTuple):
    style: str
    x: float
    y: float
    radius: float
    tip: str


class Bar(NamedTuple):
    style: str
    x: float
    y: float
    width: float
    height: float
    tip: str


@dataclass
class Chart:
    x: Axis
    y: Axis
    lines: list[tuple[str, str]] = field(default_factory=list)
    dots: list[Dot] = field(default_factory=list)
    bars: list[Bar] = field(default_factory=list)

    size = WIDTH, HEIGHT
    frame = LEFT, RIGHT, TOP, BOTTOM

    def across(self, value: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * self.x.share(value), 1)

    def up(self, value: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * self.y.share(value), 1)

    def line(self, style: str, xs: Iterable[float], ys: Iterable[float]) -> None:
        points = (f"{self.across(float(x))},{self.up(float(y))}" for x, y in zip(xs, ys, strict=True))
        self.lines.append((style, " ".join(dict.fromkeys(points))))

    def dot(self, style: str, x: float, y: float, tip: str, radius: float = 3) -> None:
        self.dots.append(Dot(style, self.across(float(x)), self.up(float(y)), round(radius, 1), tip))

    def bar(self, style: str, start: float, stop: float, height: float, tip: str) -> None:
        left, top = self.across(start), self.up(height)
        self.bars.append(
            Bar(style, left, top, round(self.across(stop) - left, 1), round(BOTTOM - top, 1), tip)
        )
