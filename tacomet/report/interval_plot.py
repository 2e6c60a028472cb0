"""Each system's figures with their intervals, one panel for each figure."""

import math
import textwrap

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator

from tacomet.analysis.figures import Statistic
from tacomet.charts import chart_file, stamp_simulated
from tacomet.errors import visible
from tacomet.report.blocks import duration
from tacomet.report.results import Results

_INK = "#2563a8"
_PANELS_IN_A_ROW, _MOST_PANELS, _LONGEST_NAME = 3, 12, 30
_PANEL_INCHES, _LINE_INCHES, _GAP_INCHES = 2.3, 0.24, 0.65


def plot(results: Results, file_format: str) -> bytes:
    shown = [
        column
        for column in results.columns
        if any(result.figures[column.key].interval for result in results.systems)
    ][:_MOST_PANELS]
    names = [
        visible(r.name if len(r.name) <= _LONGEST_NAME else f"{r.name[:14]}…{r.name[-15:]}")
        for r in results.systems
    ]
    columns, rows = min(len(shown), _PANELS_IN_A_ROW), math.ceil(len(shown) / _PANELS_IN_A_ROW)
    # Laid out in inches by hand, as a layout engine would draw every label several times.
    left, tall = 0.25 + 0.075 * max(map(len, names)), _LINE_INCHES * (len(names) + 1)
    width, height = left + max(_PANEL_INCHES * columns, 4.2), (tall + _GAP_INCHES) * rows + 0.35
    figure, step = Figure((width, height)), (width - left) / columns
    for at, column in enumerate(shown):
        x, y = (
            left + step * (at % columns),
            height - (tall + _GAP_INCHES) * (at // columns + 1) + 0.3,
        )
        axes = figure.add_axes((x / width, y / height, (step - 0.3) / width, tall / height))
        _panel(axes, results, column)
        axes.set_yticks(*(([], []) if at % columns else (range(len(names)), names)))
    groups = results.groups_word
    lines = [Line2D([], [], color=_INK, linewidth=size) for size in (3, 1)]
    labels = [f"95% over {groups}", f"over {groups} and annotators"]
    figure.legend(lines, labels, loc="lower center", ncols=2, frameon=False, fontsize=8)
    if results.simulated:
        stamp_simulated(figure)
    return chart_file(figure, file_format)


def _panel(axes: Axes, results: Results, column: Statistic) -> None:
    figures = list(enumerate(result.figures[column.key] for result in results.systems))
    for ends, size in (("with_annotators", 1), ("interval", 3)):
        if drawn := [(y, *getattr(f, ends)) for y, f in figures if getattr(f, ends)]:
            axes.hlines(*zip(*drawn, strict=True), color=_INK, linewidth=size)
    points = [(f.value, y) for y, f in figures if f.value is not None]
    axes.plot(*zip(*points, strict=True), "o", ms=5, color="white", markeredgecolor=_INK)
    is_rough = any(f.approximate for _, f in figures)
    title = (
        textwrap.shorten(column.title, 28, placeholder="…")
        if " " in column.title
        else column.title[:28]
    )
    axes.set_title(visible(title) + " (approximate)" * is_rough, fontsize=9, y=1)
    axes.set_ylim(len(figures) - 0.4, -0.6)
    axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    if column.unit == "seconds":
        axes.xaxis.set_major_formatter(FuncFormatter(lambda seconds, _: duration(max(seconds, 0))))
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x", color="#e5e5e5")
    axes.set_axisbelow(True)
    axes.spines[["top", "right", "left"]].set_visible(False)
