"""How a search is set up, as `search`, `play` and `match` all take it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, get_args

from mcdist.choices import Merge, Refinement
from mcdist.discount import IMMATERIAL, checked_gamma, steps_until
from mcdist.errors import InputError, check_choice
from mcdist.games.contract import Game
from mcdist.games.referee import Referee
from mcdist.limits import (
    LONGEST_EPISODE,
    LONGEST_PYTHON_EPISODE,
    MAX_TREE_SIMULATIONS,
    MAX_TREES,
    whole,
)
from mcdist.trees.tree import Tuning

_DEFAULT_STEPS, _TREE_STEPS = 3e7, 1.2e8
_PYTHON_SLOWER = 200
_PATIENCE = 1 / 8
_EXPAND_AT = 8  # where a playout costs less than a node's memory; in Python, nothing does


@dataclass(frozen=True)
class Settings:
    simulations: int | None = None  # over all the trees
    max_time: float | None = None
    trees: int | None = None
    merge: Merge = "sum"
    exploration: float | None = None
    plain: bool = False
    without: Sequence[str] = ()
    memory: float = 1024  # megabytes in each process
    gamma: float | None = None
    max_steps: int | None = None

    def __post_init__(self) -> None:
        for name, most in (
            ("simulations", MAX_TREES * MAX_TREE_SIMULATIONS),
            ("trees", MAX_TREES),
            ("max_steps", LONGEST_EPISODE),
        ):
            if (count := getattr(self, name)) is not None:
                vars(self)[name] = whole(f"--{name.replace('_', '-')}", count, most=most)
        if self.trees and self.simulations:
            whole("--trees", self.trees, most=self.simulations)
        for name, value, low, high in (
            ("max-time", self.max_time, 1e-4, 1e7),
            ("exploration", self.exploration, 0, 1e6),
            ("memory", self.memory, 0.01, 65536),
        ):
            if value is not None and not low <= value <= high:
                raise InputError(f"--{name} must be from {low:g} to {high:g}, not {value:g}.")
        checked_gamma(self.gamma)
        check_choice("--merge", self.merge, get_args(Merge))
        for name in self.without:
            check_choice("--without", name, get_args(Refinement))

    def completed(self, referee: Referee, at_once: int = 1) -> Self:
        """With a budget and a number of trees. A budget of time gets a tree for each of the batches
        that can run `at_once`. One of simulations gets the fewest trees of a few seconds each,
        since one large tree is stronger than several small ones."""
        steps = referee.shape.length * (1 if referee.game.compiled else _PYTHON_SLOWER)
        simulations, trees = self.simulations, self.trees
        if simulations is None and self.max_time is None:
            affordable = float(f"{min(_DEFAULT_STEPS / steps, 1e6):.0e}")
            simulations = max(int(affordable), 100, trees or 0)
        if trees is None and simulations is not None:
            doublings = math.ceil(math.log2(simulations * max(steps, 30) / _TREE_STEPS))
            trees = min(2 ** max(doublings, 0), MAX_TREES)
        completed = replace(self, simulations=simulations, trees=trees or at_once)
        if (completed.share(0) or 0) > MAX_TREE_SIMULATIONS:
            raise InputError(f"A tree takes {MAX_TREE_SIMULATIONS:,} simulations. Add --trees.")
        return completed

    def share(self, tree: int) -> int | None:
        """The simulations that fall to one tree."""
        if self.simulations is None:
            return None
        each, spare = divmod(self.simulations, self.trees or 1)
        return each + (tree < spare)

    def shown(self, referee: Referee) -> dict[str, Any]:
        """What was in force, for the record."""
        tuning = self.tuning(referee)
        shown = {
            "exploration": tuning.exploration,
            "merge": self.merge if self.trees != 1 else None,
            "without": "+".join(self.without) or None,
            "gamma": tuning.gamma if tuning.gamma != 1 else None,
            "max_steps": self.max_steps,
            "max_time": self.max_time,
        }
        return {name: value for name, value in shown.items() if value is not None}

    def uses(self, refinement: Refinement) -> bool:
        return not self.plain and refinement not in self.without

    def discount(self, referee: Referee) -> float:
        return checked_gamma(self.gamma, referee.game.default_gamma)

    def must_end(self, referee: Referee) -> bool:
        return self.max_steps is None and self.discount(referee) == 1

    def tuning(self, referee: Referee) -> Tuning:
        game, gamma = referee.game, self.discount(referee)
        longest = LONGEST_EPISODE if game.compiled else LONGEST_PYTHON_EPISODE
        rave_visits = float(game.rave_visits * self.uses("rave"))
        # A game's own constant suits its own way of choosing, which RAVE changes altogether.
        usual = (
            game.default_exploration
            if rave_visits == game.rave_visits
            else Game.default_exploration
        )
        return Tuning(
            exploration=float(usual if self.exploration is None else self.exploration),
            gamma=gamma,
            horizon=self.max_steps or steps_until(IMMATERIAL, gamma, longest),
            best_return=float(game.best_return),
            rave_visits=rave_visits,
            expand_at=_EXPAND_AT if game.compiled and not self.plain else 1,
            patience=0.0 if self.plain or rave_visits else _PATIENCE,
            knowledge=self.uses("knowledge"),
            transpositions=self.uses("transpositions"),
            proofs=self.uses("proofs"),
        )
