"""Blackjack as casinos deal it: doubling, splitting, late surrender, and a dealer who peeks.

After a split, the dealer's hand is played out as soon as one of the player's needs it, and each
hand is paid when it ends. The player sees none of those cards, so the odds are those of the table.
"""

import math
from collections.abc import Callable, Mapping
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from mcdist.compiled.stream import Stream
from mcdist.errors import InputError
from mcdist.models import strategy
from mcdist.models.cards import ACE, FULL_SHOE, deal, is_soft, left_of, total, without
from mcdist.models.contract import Chart, Model, whole_numbers
from mcdist.models.strategy import ACTIONS, DRAWN, NATURAL, OPENING, TWO_CARDS

STAND, HIT, DOUBLE, SPLIT, SURRENDER = range(5)
MOST_HANDS = 4
Observation: TypeAlias = tuple[int, int, bool, bool, int]
"""The total, the dealer's card, soft, a pair that may be split, and `options`."""


class Hand(NamedTuple):
    pips: int  # NATURAL if either side has one, and nothing is left but to be paid
    ace: bool
    pair: bool
    options: int  # DRAWN may hit or stand, TWO_CARDS double too, and OPENING also surrender


class Deal(NamedTuple):
    shown: int
    hole: int
    dealer: int  # the final total, or 0 until it is needed
    split: int  # the card that was split
    hands: int  # in all
    waiting: int  # hands that have yet to get their second card
    shoe: int


State: TypeAlias = tuple[Hand, Deal]


class Casino(Model):
    """Casino Blackjack, shuffled afresh for each hand. A policy may be a strategy chart."""

    decks: float = 6.0
    h17: bool = False
    """The dealer hits a soft 17."""
    das: bool = True
    """A hand may be doubled after a split."""
    surrender: bool = False
    payout: float = 1.5

    actions = ACTIONS
    wins_and_losses = is_wager = True
    starts_alone_compare = True  # what follows a split hand's choice holds the other hands too

    def __post_init__(self) -> None:
        self.decks, self.payout = float(self.decks), float(self.payout)
        if self.decks not in (*range(1, 9), math.inf):
            raise InputError(f"decks must be a whole number from 1 to 8, or inf: {self.decks:g}.")
        if not 0 < self.payout < math.inf:
            raise InputError(f"payout must be above 0, not {self.payout:g}.")
        self._opening = OPENING if self.surrender else TWO_CARDS
        self._after_split = TWO_CARDS if self.das else DRAWN

    def reset(self, rng: Stream) -> State:
        first, shoe = deal(FULL_SHOE, self.decks, rng)
        second, shoe = deal(shoe, self.decks, rng)
        shown, shoe = deal(shoe, self.decks, rng)
        hole, shoe = deal(shoe, self.decks, rng)
        hand, natural = _two_cards(first, second, True, self._opening), _is_natural(first, second)
        if natural | _is_natural(shown, hole):
            hand = Hand(NATURAL, natural, False, DRAWN)
        return hand, Deal(shown, hole, 0, 0, 1, 0, shoe)

    def observe(self, state: State) -> Observation:
        (pips, ace, pair, options), table = state
        soft = is_soft(pips, ace) & (pips != NATURAL)
        return pips + 10 * soft, table.shown, soft, pair, options

    def legal(self, state: State, action: int) -> bool:
        pips, _, pair, options = state[0]
        return (True, pips != NATURAL, options >= TWO_CARDS, pair, options == OPENING)[action]

    def step(self, state: State, action: int, rng: Stream) -> tuple[State, float, bool]:
        (pips, ace, _, _), (shown, hole, dealer, split, hands, waiting, shoe) = state
        if pips == NATURAL:
            return state, ace * self.payout * (1 - _is_natural(shown, hole)) - (1 - ace), True
        if action == SURRENDER:
            return state, -0.5, True
        if action in (HIT, DOUBLE):
            card, shoe = deal(shoe, self.decks, rng)
            pips, ace = pips + card, ace | (card == ACE)
        hand, stake, won = Hand(pips, ace, False, DRAWN), 1 + (action == DOUBLE), 0
        if action == SPLIT:
            split, hands, waiting, stake = pips // 2, hands + 1, waiting + 2, 0

        # Pay each hand that has no choice left, until one has, or none remains.
        ended = action != HIT
        while ended or total(hand.pips, hand.ace) >= 21:
            if hand.pips > 21:
                won -= stake
            elif stake:
                if not dealer:
                    dealer, shoe = self._dealers_total(shown, hole, shoe, rng)
                lead = total(hand.pips, hand.ace) - dealer * (dealer <= 21)
                won += stake * ((lead > 0) - (lead < 0))
            if not waiting:
                return state, float(won), True
            card, shoe = deal(shoe, self.decks, rng)
            hand = _two_cards(split, card, hands < MOST_HANDS, self._after_split)
            waiting, stake, ended = waiting - 1, 1, split == ACE
        return (hand, Deal(shown, hole, dealer, split, hands, waiting, shoe)), float(won), False

    def _dealers_total(self, shown: int, hole: int, shoe: int, rng: Stream) -> tuple[int, int]:
        pips, ace = shown + hole, (shown == ACE) | (hole == ACE)
        while total(pips, ace) < 17 + (self.h17 & is_soft(pips, ace)):
            card, shoe = deal(shoe, self.decks, rng)
            pips, ace = pips + card, ace | (card == ACE)
        return total(pips, ace), shoe

    def start_at(self, observation: Observation, rng: Stream) -> State:
        """A lone hand of any cards that look like this, once the dealer has peeked in vain."""
        wanted, shown, soft, pair, options = observation
        pips, shoe = wanted - 10 * soft, without(FULL_SHOE, shown)
        if pips == NATURAL:
            state = self.reset(rng)
            while state[0].pips != NATURAL or state[1].shown != shown:
                state = self.reset(rng)
            return state
        if pair:
            shoe = without(without(shoe, pips // 2), pips // 2)
        else:
            shoe = self._dealt_to(pips, soft, options != DRAWN or pips < 6, shoe, rng)
        hole, rest = deal(shoe, self.decks, rng)
        while _is_natural(shown, hole):
            hole, rest = deal(shoe, self.decks, rng)
        return Hand(pips, soft, pair, options), Deal(shown, hole, 0, 0, 1, 0, rest)

    def _dealt_to(self, wanted: int, soft: bool, two_cards: bool, full: int, rng: Stream) -> int:
        """The shoe after cards that come to these pips. The last is chosen to fit, and is then
        accepted in proportion to how many of it are left."""
        while True:
            first, shoe = (ACE, without(full, ACE)) if soft else deal(full, self.decks, rng)
            pips, ace, cards = first, first == ACE, 1
            while not two_cards and (cards < 2 or wanted - pips > 10):
                card, shoe = deal(shoe, self.decks, rng)
                pips, ace, cards = pips + card, ace | (card == ACE), cards + 1
            last = wanted - pips
            fits = 1 <= last <= 10 and is_soft(wanted, ace | (last == ACE)) == soft
            is_pair = two_cards and first == last and 4 < wanted < 20
            if fits and not is_pair and rng.random() < left_of(last, shoe, self.decks):
                return without(shoe, last)

    def all_observations(self) -> list[tuple[int, ...]]:
        stages, splittable = {DRAWN, TWO_CARDS, self._opening}, {self._opening, self._after_split}
        hands = [
            *product(range(4, 21), [0], [0], stages),
            *product(range(13, 21), [1], [0], stages),
            *product(range(4, 21, 2), [0], [1], splittable),
            (12, 1, 1, self._opening),
            (NATURAL, 0, 0, DRAWN),
        ]
        return [(hand[0], shown, *hand[1:]) for hand in sorted(hands) for shown in range(1, 11)]

    def parse_state(self, label: str) -> tuple[int, ...] | None:
        """Also an opening hand as players say it: 10,6 v 10, or soft 18 v A, or as in blackjack."""
        if len(numbers := whole_numbers(label) or ()) == 3:
            return *numbers, 0, self._opening
        return numbers or strategy.parse_opening(label, self._opening)

    def named_policy(self, name: str) -> Callable[[Observation], str] | None:
        from mcdist.files.charts import is_chart, read_chart

        if not is_chart(Path(name)):
            return None
        return strategy.following(read_chart(Path(name)), self.das)

    def policy_chart(self, policy: Mapping[Any, Any], close: set[Any]) -> Chart:
        return strategy.chart_of(policy, close, self._opening)


def _is_natural(first: int, second: int) -> bool:
    return (first + second == 11) & (first * second == 10)


def _two_cards(first: int, second: int, may_split: bool, options: int) -> Hand:
    ace = (first == ACE) | (second == ACE)
    return Hand(first + second, ace, (first == second) & may_split, options)
