"""Control: rounds of playing the current policy, and turning greedy on what they returned."""

import copy
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mcdist.arrays import Floats, Ints
from mcdist.choices import ControlMethod
from mcdist.compiled.kernel import kernel
from mcdist.compiled.stream import generator
from mcdist.engine import wire
from mcdist.engine.job import Batch, Message
from mcdist.episodes import importance
from mcdist.episodes.fold import Estimator, fold_pairs
from mcdist.episodes.player import Episodes, Rules
from mcdist.episodes.policy import ANY, Policy
from mcdist.jobs.rounds import Rounds
from mcdist.jobs.sampling import Budget
from mcdist.jobs.task import LEARNING, Task
from mcdist.stats import moments

_OWN_STARTS = 0.05  # the share of episodes that exploring starts leaves to the task's start
_ENOUGH_FOR_CURVE = 20_000  # episodes of a batch
_PAIRS = 4  # the last step of the stream that places exploring starts


@dataclass
class Control:
    task: Task
    method: ControlMethod
    budget: Budget
    steps: int | None  # the budget, where none was given
    seed: int
    epsilon: tuple[float, float]  # at the start and at the end
    lengths: Ints  # of a few random episodes
    alpha: float | None = None
    plain: bool = False  # the textbook's averages, and starts spread evenly
    round_size: int | None = None
    _round: tuple[bytes, Message, Policy, Policy] | None = field(default=None, repr=False)

    @property
    def unseeded(self) -> bool:
        return self.task.unseeded

    def ledger(self) -> Rounds:
        return Rounds(self)

    def simulate(self, batch: Batch) -> Message:
        orders, greedy, behavior = self._read(batch.orders)
        rules, stream = Rules(*orders["rules"]), (self.seed, LEARNING, batch.number)
        if "starts" in orders:
            if self.task.space.model.starts_alone_compare:
                rules = rules._replace(window=1)
            episodes, own = self._explore(behavior, orders["starts"], rules, batch.size, stream)
        else:
            episodes, own = self.task.play(behavior, rules, batch.size, stream), batch.size
        message = {"episodes": episodes._asdict(), "steps": len(episodes.pair), "own": own}
        if self.method == "off-policy":
            message["ratios"] = importance.ratios(greedy, behavior, episodes)
        return message

    def fold(self, trajectories: Message) -> Message:
        episodes = Episodes(**trajectories["episodes"])
        returns, whole = fold_pairs(
            episodes, Estimator(self.task.gamma), trajectories.get("ratios")
        )
        own = whole.value[episodes.size - trajectories["own"] :][:_ENOUGH_FOR_CURVE]
        visited = np.flatnonzero(returns["episodes"])
        return {
            "steps": len(episodes.pair),
            "truncated": episodes.truncated,
            "own": moments.of_sample(own) if len(own) else moments.no_moments(1),
            "keys": episodes.keys,
            "legal": episodes.legal,
            "state": episodes.pair_state[visited],
            "action": episodes.pair_action[visited],
            "moments": returns.take(visited),
        }

    def _read(self, packed: bytes) -> tuple[Message, Policy, Policy]:
        """A round's orders, its greedy policy, and the one to play."""
        if self._round is None or self._round[0] != packed:
            orders = wire.unpack(packed)
            behavior = Policy(self.task.space, "being learned", ANY, orders["epsilon"])
            behavior.index.reserve(len(orders["keys"]))
            if "ties" in orders:
                behavior.mixing(orders["keys"], orders["ties"])
            else:
                behavior.choosing(orders["keys"], orders["greedy"])
            target = copy.copy(behavior)
            target.epsilon = 0.0
            self._round = packed, orders, target, behavior
        return self._round[1:]

    def _explore(
        self, policy: Policy, chances: Floats, rules: Rules, count: int, stream: tuple[int, ...]
    ) -> tuple[Episodes, int]:
        """Episodes that begin with pairs drawn by systematic sampling, which spreads them evenly,
        and then so many from the task's own start, which find new states."""
        luck = generator(*stream, _PAIRS)
        own = int(count * _OWN_STARTS + luck.random())
        own_rows = self.task.first_rows(policy, own, stream)
        rows, actions = np.full((2, count - own + len(own_rows)), ANY)
        rows[count - own :] = own_rows
        # The policy's rows are those of the orders.
        _spread(chances, luck.random(), rows[: count - own], actions)
        return self.task.player.play(policy, rules, count, stream, rows, actions), own


@kernel
def _spread(chances: Floats, offset: float, rows: Ints, actions: Ints) -> None:
    total: Any = 0.0
    for chance in chances.flat:
        total += chance
    placed, reach = 0, 0.0
    for row in range(len(chances)):
        for action in range(chances.shape[1]):
            reach += chances[row, action]
            until = min(int(reach / total * len(rows) + offset), len(rows))
            for episode in range(placed, until):
                rows[episode], actions[episode] = row, action
            placed = until
