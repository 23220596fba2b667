"""Strategy charts from files: a column of hands, then one for each of the dealer's cards."""

from pathlib import Path

from mcdist.errors import InputError
from mcdist.files.layout import Layout, is_parquet
from mcdist.files.sheet import Sheet
from mcdist.models.cards import DEALER_CARDS, name_of
from mcdist.models.strategy import LETTERS, ROWS, Row, parse_rows

_ALSO = {1: ("Ace", "11", "1"), 10: ("T", "Ten")}
_COLUMNS = {f"up{card}": (name_of(card), *_ALSO.get(card, ())) for card in DEALER_CARDS}
_KINDS = ("hard", "soft", "pair")


def is_chart(path: Path) -> bool:
    if not path.is_file() or is_parquet(path):
        return False
    layout = Layout.of_text(path, _COLUMNS)
    return sum(layout.has({role: names}) for role, names in _COLUMNS.items()) > len(_COLUMNS) / 2


def read_chart(path: Path) -> dict[tuple[Row, int], str]:
    """The letter, in lower case, for each row and each of the dealer's cards."""
    layout = Layout.of_text(path, _COLUMNS)
    before_cards = min(layout.places(_COLUMNS, {}, "").values()) - 1
    if before_cards < 0:
        raise InputError(f"{path} has no column of hands before those of the dealer's cards.")
    with Sheet(path, _COLUMNS, {}) as sheet:
        hands = sheet.texts_at(before_cards)
        cells = zip(*map(sheet.texts, _COLUMNS), strict=True)
    rows: dict[Row, list[str]] = {}
    kind, header = "hard", [sheet.names[role].lower() for role in _COLUMNS]
    for place, (hand, texts) in enumerate(zip(hands, cells, strict=True)):
        letters, meant = [text.lower() for text in texts], parse_rows(hand, kind)
        if letters == header or not (any(letters) or meant):  # it begins a section
            kind = next((k for k in _KINDS if k in hand.lower().replace("split", "pair")), kind)
            continue
        if not meant:
            raise InputError(
                f"{sheet.where(place)}: {hand!r} is not a hand such as 16, soft 18, A,7 or 8,8."
            )
        for card, text in zip(DEALER_CARDS, texts, strict=True):
            if (complaint := _fault(text, meant[0])) is not None:
                raise InputError(f"{sheet.where(place)}: {hand} v {name_of(card)} {complaint}.")
        for row in (row for row in meant if rows.setdefault(row, letters) != letters):
            raise InputError(f"{sheet.where(place)}: {_name(row)} already has a different row.")
    _extend_ends(rows)
    for row in (row for row in ROWS if row not in rows):
        raise InputError(f"{path} has no row for {_name(row)}, so {_name(row)} v 2 has no letter.")
    return {
        (row, up): each for row in ROWS for up, each in zip(DEALER_CARDS, rows[row], strict=True)
    }


def _fault(text: str, row: Row) -> str | None:
    if text.lower() not in LETTERS:
        return f"has {repr(text) if text else 'nothing'}. Use H, S, D, Ds, P or R"
    splits = any(wish.startswith("split") for wish in LETTERS[text.lower()])
    return (
        f"has {text!r}, but is no pair"
        if row[0] != "pair" and (splits or text.lower() == "n")
        else None
    )


def _extend_ends(rows: dict[Row, list[str]]) -> None:
    """Charts stop at a low row that always hits, and at high ones that always stand."""
    for kind, totals, way, letter in (
        ("hard", range(8, 5, -1), -1, "h"),
        ("hard", range(17, 20), 1, "s"),
        ("soft", range(19, 20), 1, "s"),
    ):
        for total in (t for t in totals if set(rows.get((kind, t), ())) == {letter}):
            beyond = [(kind, other) for other in range(total + way, 4 if way < 0 else 21, way)]
            rows |= {} if rows.keys() & beyond else dict.fromkeys(beyond, rows[kind, total])


def _name(row: Row) -> str:
    return f"pair {name_of(row[1])}" if row[0] == "pair" else f"{row[0]} {row[1]}"
