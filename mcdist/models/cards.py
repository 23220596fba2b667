"""Cards and hands for the games of twenty-one.

A card is its value, with an ace as 1. A hand is its pips, the sum of those values, and whether
it holds an ace.
"""

import functools
import math
from collections import Counter

from mcdist.compiled.stream import Stream

ACE = 1
CHANCES = {card: (4 if card == 10 else 1) / 13 for card in range(1, 11)}
DEALER_CARDS = (*range(2, 11), ACE)
"""In the order of a chart's columns."""
FULL_SHOE = 0
"""A shoe is the count of the cards dealt from it, in six bits for each value."""


def deal(shoe: int, decks: float, rng: Stream) -> tuple[int, int]:
    """A card, and the shoe without it."""
    if decks == math.inf:
        return min(rng.integers(13) + 1, 10), shoe
    while True:
        # Pick any card of the full shoe, and pick again if it is one of those already dealt.
        place = rng.integers(52 * int(decks))
        rank, copy = place % 13, place // 13
        card = min(rank + 1, 10)
        among_equals = copy + 4 * int(decks) * max(rank - 9, 0)
        if among_equals >= (shoe >> 6 * (card - 1)) & 63:
            return card, without(shoe, card)


def without(shoe: int, card: int) -> int:
    return shoe + (1 << 6 * (card - 1))


def left_of(card: int, shoe: int, decks: float) -> float:
    """How many of a card are left, as a share of the tens in a full shoe."""
    return (1 if card == 10 else 0.25) - (shoe >> 6 * (card - 1) & 63) / (16 * decks)


def name_of(card: int) -> str:
    return "A" if card == ACE else str(card)


def is_soft(pips: int, ace: bool) -> bool:
    """Whether an ace counts 11. This is arithmetic, because branches on cards mispredict."""
    return ace & (pips <= 11)


def total(pips: int, ace: bool) -> int:
    return pips + 10 * is_soft(pips, ace)


@functools.cache
def dealer_totals(pips: int, ace: bool) -> dict[int, float]:
    """The chance of each final total, from an infinite deck, for a dealer who stands on 17."""
    if total(pips, ace) >= 17:
        return {min(total(pips, ace), 22): 1.0}
    finals: Counter[int] = Counter()
    for card, chance in CHANCES.items():
        after = dealer_totals(pips + card, ace or card == ACE)
        finals.update({final: chance * then for final, then in after.items()})
    return dict(finals)
