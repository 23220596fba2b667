"""The Blackjack of Sutton and Barto's example 5.1, and of Gymnasium's `Blackjack-v1`."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from itertools import product
from typing import Any, TypeAlias

from mcdist.compiled.stream import Stream
from mcdist.errors import InputError
from mcdist.models.cards import (
    ACE,
    CHANCES,
    DEALER_CARDS,
    FULL_SHOE,
    deal,
    dealer_totals,
    is_soft,
    name_of,
    total,
    without,
)
from mcdist.models.contract import Chart, Model

STICK, HIT = 0, 1
Observation: TypeAlias = tuple[int, int, bool]  # player's total, dealer's card, soft
State: TypeAlias = tuple[int, bool, int, bool, int]  # pips, an ace, dealer's card, a natural, shoe


class Blackjack(Model):
    """Hit or stick against a dealer who stands on every 17. Own policy: stick:N."""

    decks: float = math.inf
    natural_wins: bool = True
    """A natural wins unless the dealer has one too. If False, it is a 21 like any other."""
    natural_pays: float = 1.0

    actions = ("stick", "hit")
    wins_and_losses = True

    def __post_init__(self) -> None:
        self.decks, self.natural_pays = float(self.decks), float(self.natural_pays)
        if self.decks != math.inf and not (1 <= self.decks <= 1000 and self.decks.is_integer()):
            raise InputError(
                f"decks must be a whole number from 1 to 1000, or inf: {self.decks:g}."
            )
        if not 0 < self.natural_pays < math.inf:
            raise InputError(f"natural_pays must be above 0, not {self.natural_pays:g}.")

    def reset(self, rng: Stream) -> State:
        first, shoe = deal(FULL_SHOE, self.decks, rng)
        second, shoe = deal(shoe, self.decks, rng)
        shown, shoe = deal(shoe, self.decks, rng)
        return _opening(first, second, shown, shoe)

    def step(self, state: State, action: int, rng: Stream) -> tuple[State, float, bool]:
        pips, ace, shown, _, shoe = state
        card, shoe = deal(shoe, self.decks, rng)
        if action == HIT:
            if pips + card > 21:
                return state, -1.0, True
            return (pips + card, ace | (card == ACE), shown, False, shoe), 0.0, False
        dealer, dealer_ace, _, dealer_natural, _ = _opening(shown, card, shown, shoe)
        while total(dealer, dealer_ace) < 17:
            card, shoe = deal(shoe, self.decks, rng)
            dealer, dealer_ace = dealer + card, dealer_ace | (card == ACE)
        return state, self._payoff(state, total(dealer, dealer_ace), dealer_natural), True

    def _payoff(self, state: State, dealer: int, dealer_natural: bool) -> float:
        pips, ace, _, natural, _ = state
        lead = total(pips, ace) - dealer * (dealer <= 21)
        wins = (lead > 0) | (natural & self.natural_wins & (not dealer_natural))
        return wins * (1 + natural * (self.natural_pays - 1)) - (lead < 0)

    def observe(self, state: State) -> Observation:
        pips, ace, shown, _, _ = state
        return total(pips, ace), shown, is_soft(pips, ace)

    def start_at(self, observation: Observation, rng: Stream) -> State:
        """A start on 21 is a drawn 21, not a natural."""
        wanted, shown, soft = observation
        while self.decks != math.inf:
            # The cards in the hand matter now, so hit until one that looks like this comes up.
            pips, ace, cards, shoe = 0, False, 0, without(FULL_SHOE, shown)
            while pips < wanted - 10 * soft:
                card, shoe = deal(shoe, self.decks, rng)
                pips, ace, cards = pips + card, ace | (card == ACE), cards + 1
            if (
                pips == wanted - 10 * soft
                and is_soft(pips, ace) == soft
                and cards > wanted // 21 + 1
            ):
                return pips, ace, shown, False, shoe
        return wanted - 10 * soft, soft, shown, False, FULL_SHOE

    def all_observations(self) -> list[tuple[int, int, int]]:
        hard, soft = product(range(4, 22), CHANCES, [0]), product(range(12, 22), CHANCES, [1])
        return [*hard, *soft]

    def reset_chances(self) -> list[tuple[float, State]] | None:
        if self.decks != math.inf:
            return None
        return [
            (CHANCES[first] * CHANCES[second] * CHANCES[shown], _opening(first, second, shown, 0))
            for first, second, shown in product(CHANCES, repeat=3)
        ]

    def step_chances(self, state: State, action: int) -> Iterator[tuple[float, State, float, bool]]:
        pips, ace, shown, _, shoe = state
        worth: dict[float, float] = defaultdict(float)
        for card, chance in CHANCES.items():
            if action == STICK:
                dealer, dealer_ace, _, dealer_natural, _ = _opening(shown, card, shown, shoe)
                for final, then in dealer_totals(dealer, dealer_ace).items():
                    worth[self._payoff(state, final, dealer_natural)] += chance * then
            elif pips + card > 21:
                worth[-1.0] += chance
            else:
                soft = is_soft(pips + card, ace or card == ACE)  # an ace that is spent is forgotten
                yield chance, (pips + card, soft, shown, False, shoe), 0.0, False
        yield from ((chance, state, payoff, True) for payoff, chance in worth.items())

    def named_policy(self, name: str) -> Callable[[Observation], int] | None:
        kind, _, threshold = name.partition(":")
        if kind != "stick":
            return None
        if not threshold.isdecimal():
            raise InputError(f"{name!r} needs the total to stick on, as in stick:20.")
        return lambda observation: STICK if observation[0] >= int(threshold) else HIT

    def policy_chart(self, policy: Mapping[Any, Any], close: set[Any]) -> Chart:
        def letter(*state: int) -> str:
            initial: str = policy.get(state, "·")[0]
            return initial if state in close else initial.upper()

        sections = {
            title: {str(t): [letter(t, up, soft) for up in DEALER_CARDS] for t in range(lowest, 22)}
            for soft, (title, lowest) in enumerate((("hard", 4), ("soft", 12)))
        }
        return Chart(list(map(name_of, DEALER_CARDS)), sections, "H hit, S stick")


def _opening(first: int, second: int, shown: int, shoe: int) -> State:
    ace = (first == ACE) | (second == ACE)
    return first + second, ace, shown, ace & (first + second == 11), shoe
