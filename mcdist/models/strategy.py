"""Basic strategy as players write it: a letter for each hand and each of the dealer's cards."""

import re
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from mcdist.models.cards import ACE, DEALER_CARDS, name_of
from mcdist.models.contract import Chart

ACTIONS = ("stand", "hit", "double", "split", "surrender")
DRAWN, TWO_CARDS, OPENING = range(3)
NATURAL = 0

Row: TypeAlias = tuple[str, int]
"""hard or soft with the total, or pair with the card."""
ROWS: list[Row] = [
    *(("hard", total) for total in range(5, 21)),
    *(("soft", total) for total in range(13, 21)),
    *(("pair", card) for card in DEALER_CARDS),
]
LETTERS = {  # the actions in order of preference; where none is allowed, the total decides
    "h": ("hit",),
    "s": ("stand",),
    **dict.fromkeys(("d", "dh"), ("double", "hit")),
    "ds": ("double", "stand"),
    **dict.fromkeys(("p", "sp", "y"), ("split",)),
    "ph": ("split with das", "hit"),
    "n": (),
    **dict.fromkeys(("r", "su", "sur"), ("surrender",)),
    "rh": ("surrender", "hit"),
    "rs": ("surrender", "stand"),
    "rp": ("surrender", "split"),
}
_LEGEND = "H hit, S stand, D double or else hit, Ds double or else stand, P split, R surrender"
_CARD = r"(10|[2-9atjqk])"


def following(letters: Mapping[tuple[Row, int], str], das: bool) -> Callable[[Any], str]:
    def choose(observation: Any) -> str:
        total, shown, soft, pair, options = observation
        if total == NATURAL:
            return "stand"
        rows = [("pair", ACE if soft else total // 2)] * pair
        rows.append(("soft", max(total, 13)) if soft else ("hard", max(total, 5)))
        allowed = {"double": options >= TWO_CARDS, "surrender": options == OPENING}
        allowed |= {"split": pair, "split with das": pair and das}
        wishes = [wish for row in rows for wish in LETTERS[letters[row, shown]]]
        if pair and total == 16 and wishes[:1] == ["surrender"]:
            wishes.insert(1, "split")
        last_resort = "stand" if total >= 17 and not soft else "hit"
        return next((w.split()[0] for w in wishes if allowed.get(w, True)), last_resort)

    return choose


def chart_of(policy: Mapping[Any, str], close: set[Any], opening: int) -> Chart:
    """Each cell is the choice for the opening two cards."""

    def letter(row: Row, shown: int) -> str:
        total, soft, pair = _looks(row)
        state = total, shown, soft, pair, opening
        action, otherwise = policy.get(state), policy.get((total, shown, soft, 0, DRAWN))
        text = dict(zip(ACTIONS, "SHDPR", strict=True)).get(action or "", "?")
        text += "s" * (action == "double" and otherwise == "stand")
        return text.lower() if state in close else text

    sections: dict[str, dict[str, list[str]]] = {}
    for kind, number in ROWS:
        label = name_of(number) if kind == "pair" else str(number)
        sections.setdefault(kind, {})[label] = [letter((kind, number), up) for up in DEALER_CARDS]
    return Chart(list(map(name_of, DEALER_CARDS)), sections, _LEGEND)


def parse_opening(label: str, options: int) -> tuple[int, ...] | None:
    parts = re.fullmatch(rf"(.+?)\s*(?:vs?\.?|against)\s*({_CARD}|1|11)", label.strip().lower())
    rows = parse_rows(parts[1], "hard", ranges=False) if parts else []
    if parts is None or len(rows) != 1:
        return None
    total, soft, pair = _looks(rows[0])
    return total, _value(parts[2]), soft, pair, options


def parse_rows(label: str, kind: str, ranges: bool = True) -> list[Row]:
    """The rows that a label stands for: 16, 13-16, 17+, soft 18, A,7, 8-8, TT or pair 8. `kind` is
    that of a bare number. Nothing, if it is none of these."""
    text = "".join(label.lower().replace("–", "-").split())
    if named := re.fullmatch(r"(hard|soft|pairs?(?:of)?|[hsp])([\d<≤atjqk].*?)s?", text):
        kind, text = {"h": "hard", "s": "soft", "p": "pair"}[named[1][0]], named[2]
    if cards := re.fullmatch(rf"{_CARD}([,/.&+-]?){_CARD}", text):
        first, second = sorted((_value(cards[1]), _value(cards[3])))
        if first == second:
            return [("pair", first)]
        if first == ACE:
            return [("soft", 11 + second)]
        if not (ranges and cards[2] == "-"):
            return [("hard", first + second)]
    if kind == "pair":
        return [("pair", _value(text))] if re.fullmatch(f"{_CARD}|11?", text) else []
    text = re.sub(r"^(?:<=|≤)(\d+)$|^(\d+)(?:-|orless|orlower)$", r"4-\1\2", text)
    text = re.sub(r"(\+|ormore|orhigher|andup)$", "-21", text)
    if (ends := re.fullmatch(r"(\d\d?)(?:(?:-|to)(\d\d?))?", text)) is None:
        return []
    return [(kind, total) for total in range(int(ends[1]), int(ends[2] or ends[1]) + 1)]


def _looks(row: Row) -> tuple[int, int, int]:
    """The total, soft and pair of an observation."""
    kind, number = row
    if kind == "pair":
        return (12, 1, 1) if number == ACE else (2 * number, 0, 1)
    return number, int(kind == "soft"), 0


def _value(card: str) -> int:
    return ACE if card in ("a", "11") else int(card) if card.isdecimal() else 10
