"""Each metric against time, with a line for each system."""

import math
import textwrap
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from tacomet.charts import chart_file
from tacomet.errors import visible
from tacomet.ranking_panels import NO_TIME, Panel

# Okabe and Ito's colours. The markers tell systems apart in grey too.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_MARKERS = "os^Dv"
_LEGEND_COLUMNS = 3


def plot(panels: Sequence[Panel], caption: str, file_format: str) -> bytes:
    names = [*(textwrap.fill(visible(series.system), 40) for series in panels[0].series), "chance"]
    rows = len(panels) // 2
    legend_inches = 0.3 * math.ceil(len(names) / _LEGEND_COLUMNS)
    figure = Figure((9.5, 3.1 * rows + 0.3 + legend_inches), layout="constrained")
    for number, panel in enumerate(panels, start=1):
        lines = _draw(figure.add_subplot(rows, 2, number), panel)
    figure.legend(lines, names, loc="outside lower center", ncols=_LEGEND_COLUMNS, frameon=False)
    figure.suptitle(visible(caption), fontsize=8, color="#555555")
    return chart_file(figure, file_format)


def _draw(axes: Axes, panel: Panel) -> list[Line2D]:
    """Returns each system's line, and then that of chance."""
    lines = []
    for index, series in enumerate(panel.series):
        colour, marker = _COLOURS[index % len(_COLOURS)], _MARKERS[index % len(_MARKERS)]
        points = [(x, y) for x, y in enumerate(series.values, start=1) if y is not None]
        lines += axes.plot(*zip(*points, strict=True), color=colour, marker=marker, clip_on=False)
        axes.plot(0, series.no_time, color=colour, marker=marker, fillstyle="none", clip_on=False)
    lines.append(axes.axhline(panel.chance, color="#777777", linestyle=":", linewidth=1.2))
    axes.axvline(0.5, color="#dddddd", linewidth=1)
    labels = [NO_TIME, *map(visible, panel.times)]
    axes.set_xticks(range(len(labels)), labels, rotation=30, ha="right", rotation_mode="anchor")
    highest = max(y or 0 for series in panel.series for y in (series.no_time, *series.values))
    axes.set(xlim=(-0.5, len(labels) - 0.5), ylim=(0, min(1.02, 1.15 * max(highest, panel.chance))))
    axes.set_title(panel.title, fontsize=10)
    axes.spines[["top", "right"]].set_visible(False)
    return lines
