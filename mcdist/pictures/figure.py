"""Which pictures a result has, and the figure that holds them."""

import contextlib
import io
import textwrap
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from mcdist.errors import InputError, check_choice
from mcdist.files import runs
from mcdist.pictures import curves, experiments, samples, values
from mcdist.report.summary import title
from mcdist.report.tables import has_blackjack_values
from mcdist.results import Result

FORMATS = ("png", "svg", "pdf")
_WIDTH, _HEIGHT = 10.0, 3.8  # inches, of one picture
_STYLE: Any = {
    "text.parse_math": False,  # a label such as $a_b$ is text
    "svg.fonttype": "none",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": "medium",
    "legend.frameon": False,
    "savefig.dpi": 130,
}


class _Figure(Figure):
    def _repr_png_(self) -> bytes:
        """A notebook shows a plain figure only once pyplot has been used."""
        with _styled():
            self.savefig(content := io.BytesIO(), format="png")
        return content.getvalue()


def pictures(result: Result) -> dict[str, Callable[[Any, Result], None]]:
    """Each draws on a subfigure."""
    states, learns = result.states, result.command == "control"
    surfaces = has_blackjack_values(result)
    on_grid = not surfaces and states is not None and values.fits_grid(result)
    listed = states is not None and not (surfaces or on_grid or result.chart or result.house_edge)
    offered = {
        "chart": (values.chart, result.chart),
        "surfaces": (values.surfaces, surfaces),
        "grid": (values.grid, on_grid),
        "states": (values.bars, listed and len(states or ()) > 1),
        "darts": (samples.darts, samples.has_darts(result)),
        "moves": (samples.moves, result.moves),
        "estimates": (samples.estimates, samples.compared(result)),
        "learning": (curves.learning, learns and result.curve),
        "convergence": (curves.convergence, not learns and result.curve),
        "weights": (samples.weights, result.weights),
        "experiment": (experiments.lines, result.summary and not result.results),
    }
    return {name: draw for name, (draw, applies) in offered.items() if applies}


def figure(result: Result, kind: str | None = None) -> Figure:
    """All the result's pictures, one above another, or the one of this kind."""
    kinds = kind or (result.picture or {}).get("kind") or []
    kinds = [kinds] if isinstance(kinds, str) else kinds
    rows = [(each, name) for each in result.results or [result] for name in _chosen(each, kinds)]
    if not rows:
        raise InputError(f"This result of {result.command} has nothing to draw.")
    with _styled():
        whole = _Figure(figsize=(_WIDTH, _HEIGHT * len(rows) + 0.3), layout="constrained")
        whole.suptitle(textwrap.fill(title(result), 100))
        places = whole.subfigures(len(rows), 1, squeeze=False)[:, 0]
        for place, (each, name) in zip(places, rows, strict=True):
            pictures(each)[name](place, each)
            if each is not result:
                place.suptitle(f"{each.position or ''}", fontsize="medium")
        whole.draw_without_rendering()  # ticks take their style when they are made
    return whole


def encoded(result: Result, kind: str | None, file_format: str) -> bytes:
    with _styled():
        figure(result, kind).savefig(content := io.BytesIO(), format=file_format)
    return content.getvalue()


def check_file(file: Path) -> None:
    check_choice("A picture's suffix", file.suffix[1:].lower(), FORMATS)
    if not file.parent.is_dir():
        raise InputError(f"There is no folder {file.parent} for the picture.")


def save(result: Result, file: Path, kind: str | None = None) -> None:
    check_file(file)
    runs.export(file, encoded(result, kind, file.suffix[1:].lower()))


def _chosen(result: Result, kinds: list[str]) -> list[str]:
    offered = list(pictures(result))
    for kind in kinds if offered else ():
        check_choice("The kind of picture", kind, offered)
    return offered and (kinds or offered)


@contextlib.contextmanager
def _styled() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # an SVG file has them all the same
        yield
