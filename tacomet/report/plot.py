"""Given against perceived interval on log-log axes, one panel for each system."""

import math
import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tacomet.charts import chart_file, stamp_simulated
from tacomet.errors import visible
from tacomet.intervals import SECONDS_IN
from tacomet.report.results import Results, SystemResult
from tacomet.stats.arrays import Floats
from tacomet.stats.figure import decimal

_TICKS = {"1 s": "second", "1 min": "minute", "1 h": "hour", "1 day": "day", "1 mo": "month"}
_PANELS_IN_A_ROW, _PANEL_INCHES = 3, 3.3
_MOST_VECTOR_POINTS, _MOST_PANELS, _LAYERS = 3000, 12, 8
_INK = "#2563a8"


def plot(results: Results, file_format: str) -> bytes:
    """As `svg` or `pdf`. Some system must have points."""
    shown = [system for system in results.systems if system.points][:_MOST_PANELS]
    columns, rows = min(len(shown), _PANELS_IN_A_ROW), math.ceil(len(shown) / _PANELS_IN_A_ROW)
    # Laid out in inches by hand, as a layout engine would draw every label several times.
    width, height = _PANEL_INCHES * columns + 0.3, _PANEL_INCHES * rows + 0.35
    figure, side = Figure((width, height)), _PANEL_INCHES - 1
    seconds = [value for system in shown for point in system.points for value in point]
    limits = math.log10(min(*seconds, 1) / 2), math.log10(max(*seconds, SECONDS_IN["month"]) * 2)
    for at, system in enumerate(shown):
        x, y = _PANEL_INCHES * (at % columns) + 0.85, height - _PANEL_INCHES * (at // columns + 1)
        box = x / width, (y + 0.45) / height, (side + 0.15) / width, side / height
        _panel(figure.add_axes(box), system, limits)
    if results.simulated:
        stamp_simulated(figure)
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="lower center", ncols=3, frameon=False, fontsize=8)
    return chart_file(figure, file_format)


def _panel(axes: Axes, system: SystemResult, limits: tuple[float, float]) -> None:
    """The axes hold logarithms, since matplotlib's own log scale is slow to draw."""
    given, perceived = np.log10(system.points).T
    _dots(axes, given, perceived)
    decades = np.unique(given.round(), return_inverse=True)[1]
    means = (np.bincount(decades, side) / np.bincount(decades) for side in (given, perceived))
    axes.plot(*means, color="#c2410c", marker="o", ms=3, label="geometric mean")
    axes.plot(limits, limits, color="#777777", linestyle=":", linewidth=1, label="equal")

    r = next(f.value for key, f in system.figures.items() if key.endswith("log_pearson"))
    facts = f"n = {len(given):,}" + ("" if r is None else f", log-Pearson {decimal(r)}")
    title = [
        *textwrap.wrap(visible(system.name), 36, max_lines=2),
        facts + ", provisional" * system.provisional,
    ]
    axes.set_title("\n".join(title), fontsize=9, y=1)
    axes.set(xlim=limits, ylim=limits)
    axes.set(xlabel="Given interval", ylabel="Perceived interval")
    ticks = [math.log10(SECONDS_IN[unit]) for unit in _TICKS.values()]
    axes.set_xticks(ticks, list(_TICKS))
    axes.set_yticks(ticks, list(_TICKS))
    axes.spines[["top", "right"]].set_visible(False)


def _dots(axes: Axes, x: Floats, y: Floats) -> None:
    """As short round strokes of a few paths, since a marker for each row is slow to write.

    A path does not darken where it overlaps itself, so neighbours go into different ones.
    """
    order, alpha = np.lexsort((y, x)), max(0.15, min(0.7, 8 / math.sqrt(len(x))))
    for layer in range(_LAYERS):
        rows = order[layer::_LAYERS]
        axes.plot(
            *(np.add.outer(side[rows], [0, 0.002, np.nan]).ravel() for side in (x, y)),
            linewidth=3.2,
            solid_capstyle="round",
            color=_INK,
            alpha=alpha,
            snap=False,
            rasterized=len(x) > _MOST_VECTOR_POINTS,
        )
    axes.plot([], [], "o", markersize=3.2, color=_INK, label="a row")
