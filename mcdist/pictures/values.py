"""Values and policies over the states."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.colors import to_rgb

from mcdist.models.cards import name_of
from mcdist.models.contract import label_text
from mcdist.pictures.axes import INK, TRUTH, clipped
from mcdist.results import Result

_COLORS = {"h": "#f4b6ae", "s": "#bfe3b8", "d": "#b5d3f5", "p": "#f8e5a0", "r": "#dcc3ee"}
_WAYS = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}
_LARGEST_GRID, _MOST_ARROWS, _MOST_NAMED, _MOST_POINTS = 1000, 2500, 40, 5000


def chart(place: Any, result: Result) -> None:
    columns, sections, legend = result.chart or ((), {}, "")
    height = max(map(len, sections.values()))
    for axes, (name, rows) in zip(
        place.subplots(1, len(sections), squeeze=False)[0], sections.items(), strict=True
    ):
        colors = [
            [to_rgb(_COLORS.get(cell[:1].lower(), "white")) for cell in row]
            for row in rows.values()
        ]
        axes.imshow(colors, aspect="auto", interpolation="none")
        for (y, x), cell in np.ndenumerate(np.array(list(rows.values()))):
            axes.text(x, y, cell, ha="center", va="center", fontsize=8)
        axes.set_xticks(range(len(columns)), columns)
        axes.set_yticks(range(len(rows)), rows)
        axes.set(title=name, ylim=(height - 0.5, -0.5), frame_on=False)
        axes.tick_params(length=0, labeltop=True, labelbottom=False, labelsize=8)
    place.supxlabel(textwrap.fill(f"{legend}. Lower case is a close call.", 130), fontsize="small")


def surfaces(place: Any, result: Result) -> None:
    """As in Sutton and Barto's figure 5.1."""
    states: Any = result.states
    dealer, total = np.meshgrid(range(1, 11), range(12, 22))
    pair = place.subplots(1, 2, subplot_kw={"projection": "3d"})
    for axes, soft, name in zip(pair, (1, 0), ("usable ace", "no usable ace"), strict=True):
        found = (states.get((t, d, soft)) for t, d in zip(total.flat, dealer.flat, strict=True))
        value = np.reshape([np.nan if each is None else each.value for each in found], total.shape)
        axes.plot_surface(
            dealer, total, value, cmap="coolwarm_r", vmin=-1, vmax=1, ec="#444", lw=0.3
        )
        axes.set(title=name, xlabel="dealer's card", ylabel="player's total", zlim=(-1, 1))
        axes.set(yticks=(12, 15, 18, 21), zticks=(-1, 0, 1))
        axes.set_xticks((1, 4, 7, 10), map(name_of, (1, 4, 7, 10)))
        axes.set_box_aspect((1, 1, 0.5), zoom=1.0)


def fits_grid(result: Result) -> bool:
    first = next(iter(result.states or ()), None)
    if not (result.grid or (isinstance(first, tuple) and len(first) == 2)):
        return False
    return bool(np.ptp(_cells(result), axis=0).max() < _LARGEST_GRID)


def grid(place: Any, result: Result) -> None:
    table, cells, axes = _table(result), _cells(result), place.subplots()
    low, high = cells.min(axis=0), cells.max(axis=0)
    if result.grid:
        low, high = np.zeros(2, int), np.array(result.grid["shape"]) - 1
    heat = np.full(high - low + 1, np.nan)
    heat[*(cells - low).T] = np.array(table["value"], np.float64)
    extent = low[1] - 0.5, high[1] + 0.5, high[0] + 0.5, low[0] - 0.5
    image = axes.imshow(heat, extent=extent)
    place.colorbar(image, cax=axes.inset_axes((1.03, 0, 0.03, 1)), label="value")
    axes.set_facecolor("#ccc")
    axes.locator_params(integer=True)
    names = dict(enumerate(result.grid["ways"])) if result.grid else {}
    ways = [_WAYS.get(str(names.get(each, each)).lower()) for each in table.get("action", ())]
    if ways and all(ways) and len(ways) <= _MOST_ARROWS:
        arrows: Any = np.array(ways).T
        axes.quiver(
            *cells.T[::-1],
            *arrows,
            angles="xy",
            scale_units="xy",
            scale=2,
            pivot="middle",
            units="xy",
            width=0.07,
            color="white",
            edgecolor="black",
            linewidth=0.6,
        )


def bars(place: Any, result: Result) -> None:
    table, axes = _table(result, _MOST_POINTS), place.subplots()
    value, high = (np.array(table[name], np.float64) for name in ("value", "high"))
    places = np.arange(len(value))
    axes.errorbar(
        places, value, high - value, fmt="o" if len(value) < 100 else ".", color=INK, label="value"
    )
    if "exact" in table:
        axes.plot(
            places, np.array(table["exact"], np.float64), "_", color=TRUTH, ms=14, label="exact"
        )
    names = list(map(label_text, table["state"]))
    if "action" in table:
        names = [f"{name}: {action}" for name, action in zip(names, table["action"], strict=True)]
    every = -(-len(names) // _MOST_NAMED)
    slant = {"rotation": 60, "ha": "right"} if sum(map(len, names[::every])) > 80 else {}
    axes.set_xticks(places[::every], map(clipped, names[::every]), **slant)
    left_out = len(result.states or ()) > len(value)
    axes.set_xlabel(
        "state" + ": action" * ("action" in table) + f", the first {len(value):,}" * left_out
    )
    axes.legend()


def _table(result: Result, most: int | None = None) -> dict[str, Any]:
    return {} if result.states is None else result.states.columns(most)


def _cells(result: Result) -> Any:
    """[states, 2]: row and column."""
    states = np.array(list(result.states or ()))
    return np.column_stack(np.divmod(states, result.grid["shape"][1])) if result.grid else states
