"""Lays a `Chart` out in SVG coordinates. A plotting library would take longer to import than grading takes."""

import math
from dataclasses import dataclass

from grader.results import Chart, Series

WIDTH, HEIGHT = 420, 240
LEFT, RIGHT, TOP, BOTTOM = 58, 404, 12, 194
FEWEST_TICKS = 3


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    log: bool
    start: float
    end: float

    @classmethod
    def around(cls, values: list[float], log: bool, start: float, end: float) -> "Axis":
        scaled = [math.log10(value) for value in values] if log else values
        low, high = min(scaled, default=0), max(scaled, default=1)
        margin = (high - low) * 0.05 or max(abs(low) * 0.1, 0.5)
        return cls(low - margin, high + margin, log, start, end)

    def place(self, value: float) -> float:
        share = ((math.log10(value) if self.log else value) - self.low) / (self.high - self.low)
        return round(self.start + share * (self.end - self.start), 1)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        """Round values, and where they go. A logarithmic axis that spans little has evenly spaced ones."""
        values = self._powers() if self.log else []
        if len(values) < FEWEST_TICKS:
            values = _round_values(10**self.low, 10**self.high) if self.log else _round_values(self.low, self.high)
        return [(self.place(value), f"{value:.4g}") for value in values]

    def _powers(self) -> list[float]:
        span = self.high - self.low
        powers = range(math.floor(self.low), math.ceil(self.high) + 1, math.ceil(span / 6))
        values = [digit * 10.0**power for power in powers for digit in ((1,) if span > 3 else (1, 2, 5))]
        return [value for value in values if self.low <= math.log10(value) <= self.high]


def _round_values(low: float, high: float) -> list[float]:
    unit = 10 ** math.floor(math.log10((high - low) / 5))
    step = next(unit * digit for digit in (1, 2, 5, 10) if (high - low) / (unit * digit) <= 7.5)
    return [n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1)]


@dataclass(frozen=True)
class Polyline:
    series: Series
    points: list[tuple[float, float]]
    style: str
    """The CSS class. Series that share a role are told apart by a number."""


@dataclass(frozen=True)
class Drawing:
    chart: Chart
    x: Axis
    y: Axis
    traces: list[Polyline]


def lay_out(chart: Chart) -> Drawing:
    x = Axis.around([value for each in chart.series for value in each.x], chart.log_x, LEFT, RIGHT)
    y = Axis.around([value for each in chart.series for value in each.y], chart.log_y, BOTTOM, TOP)
    traces = []
    for index, series in enumerate(chart.series):
        nth = sum(other.role == series.role for other in chart.series[:index])
        placed = [(x.place(across), y.place(up)) for across, up in zip(series.x, series.y, strict=True)]
        traces.append(Polyline(series, placed, f"{series.role} n{nth % 3}"))
    return Drawing(chart, x, y, traces)
