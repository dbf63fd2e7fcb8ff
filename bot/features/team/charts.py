"""Charts that can be read on a phone. Importing this takes a second: use `bot.system.lazy`."""

import textwrap
import warnings
from collections.abc import Mapping, Sequence
from io import BytesIO

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from config.errors import UserError

Series = Mapping[str, Sequence[float]]

# They can be told apart with any common colour blindness.
_COLOURS = ("#4477aa", "#ee6677", "#228833", "#ccbb44", "#66ccee", "#aa3377", "#bbbbbb", "#332288")
_MOST_LABELS = {"bar": 30, "line": 1000, "pie": len(_COLOURS), "scatter": 1000}
_MOST_TICKS = 6


def draw(kind: str, title: str, labels: Sequence[str], series: Series) -> tuple[bytes, bool]:
    """Return a PNG, and whether the font has all of its letters."""
    _check(kind, labels, series)
    with matplotlib.rc_context(), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        matplotlib.rcdefaults()
        matplotlib.rc("text", parse_math=False)  # Or "$5 to $9" would be a formula.
        matplotlib.rc("font", size=13)
        matplotlib.rc("axes", edgecolor="#999999", axisbelow=True)
        matplotlib.rc("grid", color="#e5e5e5")
        bars = len(labels) * len(series) if kind == "bar" else 0
        figure = Figure(figsize=(6, min(max(5, 1.5 + bars * 0.33), 12)), layout="constrained")
        axes = figure.add_subplot()
        axes.spines[["top", "right"]].set_visible(False)
        {"bar": _bars, "line": _lines, "pie": _pie, "scatter": _dots}[kind](axes, labels, series)
        figure.suptitle(_wrapped(title, 38, 3), fontsize=15, fontweight="bold")
        if len(series) > 1:
            marks = [bars[0] for bars in axes.containers] or list(axes.lines)
            names = [_wrapped(name, 20, 2) for name in series]
            figure.legend(marks, names, loc="outside lower center", ncols=2, frameon=False)
        figure.savefig(png := BytesIO(), format="png", dpi=180)
    return png.getvalue(), not any("missing from" in str(each.message) for each in caught)


def _check(kind: str, labels: Sequence[str], series: Series) -> None:
    if not (1 <= len(labels) <= _MOST_LABELS[kind] and 1 <= len(series) <= len(_COLOURS)):
        raise UserError(f"Give 1 to {_MOST_LABELS[kind]} labels and 1 to {len(_COLOURS)} series.")
    if any(len(values) != len(labels) for values in series.values()):
        raise UserError(f"Each series needs {len(labels)} values, one for each label.")
    everything = [value for values in series.values() for value in values]
    if max(map(abs, everything)) > 1e15:
        raise UserError("The values are too large. Use a larger unit.")
    if kind == "pie" and (len(series) > 1 or min(everything) < 0 or not any(everything)):
        raise UserError("A pie takes one series of positive values.")


def _bars(axes: Axes, labels: Sequence[str], series: Series) -> None:
    """Draw horizontal bars, so that long labels need no tilting."""
    height = 0.8 / len(series)
    for index, values in enumerate(series.values()):
        places = [row - 0.4 + height * (index + 0.5) for row in range(len(labels))]
        bars = axes.barh(places, values, height, color=_COLOURS[index])
        if len(labels) * len(series) <= 40:
            axes.bar_label(bars, [*map(_figure, values)], padding=3, fontsize=11)
    axes.set_yticks(range(len(labels)), [_wrapped(label, 18, 2) for label in labels])
    axes.invert_yaxis()
    axes.margins(x=0.25)
    axes.locator_params(axis="x", nbins=3)
    axes.xaxis.set_major_formatter(FuncFormatter(_figure))
    axes.grid(axis="x")


def _lines(axes: Axes, labels: Sequence[str], series: Series) -> None:
    for colour, values in zip(_COLOURS, series.values(), strict=False):
        axes.plot(values, "o-" if len(labels) <= 31 else "-", color=colour, linewidth=2.2)
    ticks = range(0, len(labels), -(-len(labels) // _MOST_TICKS))
    names = [_wrapped(labels[tick], 12, 2) for tick in ticks]
    tilted = sum(map(len, names)) > 32
    axes.set_xticks(ticks, names, rotation=35 * tilted, ha="right" if tilted else "center")
    axes.yaxis.set_major_formatter(FuncFormatter(_figure))
    axes.grid(axis="y")


def _dots(axes: Axes, labels: Sequence[str], series: Series) -> None:
    try:
        across = [float(label) for label in labels]
    except ValueError:
        across = []
    if not (across and all(abs(each) <= 1e15 for each in across)):
        raise UserError("A scatter chart's labels are its x values, so they must be numbers.")
    for colour, values in zip(_COLOURS, series.values(), strict=False):
        axes.plot(across, values, "o", color=colour, alpha=0.8)
    axes.locator_params(axis="x", nbins=4)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(FuncFormatter(_figure))
    axes.grid()


def _pie(axes: Axes, labels: Sequence[str], series: Series) -> None:
    [values] = series.values()
    axes.pie(values, colors=_COLOURS, startangle=90, counterclock=False, wedgeprops={"ec": "white"})
    names = [
        f"{_wrapped(label, 16, 2)} {value / sum(values):.0%}"
        for label, value in zip(labels, values, strict=True)
    ]
    axes.figure.legend(axes.patches, names, loc="outside lower center", ncols=2, frameon=False)


def _figure(value: float, _position: object = None) -> str:
    """Format a number. Thousands get a thin space, which no language takes for a decimal mark."""
    plain = format(value, ",.0f" if abs(value) >= 10**6 else ",.7g")
    return plain.replace(",", "\u202f") if abs(value) >= 10_000 else plain.replace(",", "")


def _wrapped(text: str, width: int, lines: int) -> str:
    return textwrap.fill(text[:300], width, max_lines=lines, placeholder="…")
