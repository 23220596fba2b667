"""A result as HTML that needs nothing else: no script, and its pictures within it."""

import base64
from collections.abc import Iterable, Iterator, Sequence
from html import escape

from mcdist.models.contract import Chart
from mcdist.report.summary import findings, title
from mcdist.report.tables import Listing, Part, parts
from mcdist.results import Result

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
body {{ font: 15px/1.5 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem }}
table {{ display: inline-table; margin: 0 2rem 1rem 0; border-collapse: collapse; vertical-align: top }}
th, td {{ padding: .1rem .5rem; font-variant-numeric: tabular-nums; white-space: pre-wrap }}
thead {{ border-bottom: 1px solid #bbb }}
img {{ display: block; max-width: 100%; margin: 1rem 0 }}
</style>
{body}
</html>
"""  # noqa: E501


def page(result: Result) -> str:
    from mcdist.pictures.figure import encoded, pictures

    kinds = [None] if result.results else pictures(result)
    images = [
        f'<img alt="{name or result.command}" src="data:image/svg+xml;base64,'
        f'{base64.b64encode(encoded(result, name, "svg")).decode()}">'
        for name in kinds
    ]
    return _PAGE.format(title=escape(title(result)), body=fragment(result, 500, images))


def fragment(result: Result, most: int, images: Iterable[str] = ()) -> str:
    remarks = [*(f"Warning: {warning}" for warning in result.warnings), *result.notes]
    blocks = [
        f"<h3>{escape(title(result))}</h3>",
        *(f"<p>{escape(remark)}</p>" for remark in remarks),
        _table((), list(findings(result)), words=2),
        *images,
        *(f"<div>{''.join(_part(part))}</div>" for part in parts(result, most)),
    ]
    # A notebook would set $a_b$ as mathematics.
    return '<div class="tex2jax_ignore mathjax_ignore">\n' + "\n".join(blocks) + "\n</div>"


def _part(part: Part) -> Iterator[str]:
    match part:
        case Listing(words, figures, rows, more):
            yield _table([*words, *figures], rows, len(words))
            yield f"<p>{escape(more)}</p>"
        case Chart(columns, sections, legend):
            for name, section in sections.items():
                yield _table([name, *columns], [[k, *row] for k, row in section.items()], words=0)
            yield f"<p>{escape(legend)}</p>"
        case str():
            yield f"<pre>{escape(part)}</pre>"


def _table(header: Sequence[str], rows: Sequence[Sequence[str]], words: int) -> str:
    def line(cells: Sequence[str], tag: str) -> str:
        sides = ["left"] * words + ["right"] * len(cells)
        aligned = zip(sides, map(escape, cells), strict=False)
        return "<tr>" + "".join(f'<{tag} style="text-align:{a}">{c}</{tag}>' for a, c in aligned)

    head = f"<thead>{line(header, 'th')}</thead>" if header else ""
    return f"<table>{head}<tbody>{''.join(line(row, 'td') for row in rows)}</tbody></table>"
