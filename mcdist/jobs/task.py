"""What a value means: the model, the discount, the start, and where episodes are cut."""

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mcdist.arrays import Floats, Ints, Keys
from mcdist.compiled.stream import generator
from mcdist.discount import NEGLIGIBLE, checked_gamma, steps_until
from mcdist.episodes.player import Episodes, Player, Rules
from mcdist.episodes.policy import ANY, Policy
from mcdist.errors import InputError
from mcdist.exact.transitions import TOLERANCE
from mcdist.limits import LONGEST_EPISODE, LONGEST_PYTHON_EPISODE, whole
from mcdist.models.contract import label_text
from mcdist.models.space import Space

PREDICTING, LEARNING, PILOTING, SURVEYING, COMPARING = range(5)
"""The first step of a stream's path, so that no two parts of a run share random numbers."""
_STARTS = 3  # the last step, after the player's own three


UNSEEDED = (
    "The same seed gave different episodes, so no run can be repeated. Draw every random number "
    "from rng (in Gymnasium, self.np_random), not from random or np.random, and carry nothing over "
    "from one episode to the next."
)


class Starts(NamedTuple):
    keys: Keys
    chances: Floats


class Task:
    def __init__(
        self, space: Space, gamma: float | None, start: Any = None, max_steps: Any = None
    ) -> None:
        self.space, self.player = space, Player(space)
        self.gamma = checked_gamma(gamma, space.model.default_gamma)
        self.max_steps = None
        if max_steps is not None:
            self.max_steps = whole("--max-steps", max_steps, most=LONGEST_EPISODE)
        self.starts = None if start is None else _starts(space, start)
        self.unseeded = False  # as far as a pilot has shown

    @property
    def warnings(self) -> list[str]:
        return [UNSEEDED] * self.unseeded

    def notes(self, truncated: int) -> list[str]:
        cut = (
            f"Episodes were cut after {self.rules.horizon:,} steps, by when the discount has made "
            "the rest negligible."
        )
        return self.space.model.remarks() + [cut] * (truncated > 0 and self.max_steps is None)

    def affordable(self, compiled: float, interpreted: float) -> int:
        """One of two numbers of steps, according to how fast the model is."""
        return int(compiled if self.space.model.compiled else interpreted)

    @property
    def batch_steps(self) -> int:
        """Enough to bury the cost of a call, and few enough to stay in the processor's cache."""
        return self.affordable(1 << 20, 1 << 13)

    @functools.cached_property
    def rules(self) -> Rules:
        if self.max_steps is not None:
            return Rules(self.max_steps, window=1, may_cut=True)
        longest = self.affordable(LONGEST_EPISODE, LONGEST_PYTHON_EPISODE)
        window = steps_until(NEGLIGIBLE, self.gamma, longest)
        if 2 * window > longest:
            return Rules(longest, longest, may_cut=False)
        return Rules(2 * window, window, may_cut=True)

    def play(
        self,
        policy: Policy,
        rules: Rules,
        count: int,
        stream: tuple[int, ...],
        paired: bool = False,
        first_action: int = ANY,
    ) -> Episodes:
        """Episodes from the task's own start."""
        first_rows = self.first_rows(policy, count, stream)
        first_actions = np.full(len(first_rows), first_action)
        return self.player.play(policy, rules, count, stream, first_rows, first_actions, paired)

    def first_rows(self, policy: Policy, count: int, stream: tuple[int, ...]) -> Ints:
        """The policy's rows in which episodes begin, or none if the model decides."""
        if self.starts is None:
            return np.zeros(0, np.int64)
        times = generator(*stream, _STARTS).multinomial(count, self.starts.chances)
        return policy.rows(self.starts.keys[times > 0]).repeat(times[times > 0])

    def pilot(self, policy: Policy, rules: Rules, seed: int) -> Ints:
        """The lengths of a few episodes. They size the batches, and bring a faulty model to light
        and the kernels into the cache before any worker starts."""
        lengths = np.zeros(0, np.int64)
        for count in (1, 8, 64):
            played = self.play(policy, rules, count, (seed, PILOTING, count))
            lengths, trace = np.append(lengths, played.lengths), played.trace()
            if lengths.sum() > self.batch_steps // 64:
                break
        again = self.play(policy, rules, count, (seed, PILOTING, count))
        self.unseeded |= again.trace() != trace
        return lengths


def _starts(space: Space, start: Any) -> Starts:
    """From a state, a mapping of states to chances, or a file of them."""
    if (reason := space.model.why_fixed_start()) is not None:
        raise InputError(f"--start cannot be used with {space.name}: {reason}.")
    if not isinstance(start, Mapping):
        text = label_text(start)
        start = {text: 1.0}
        if space.model.parse_state(text) is None and Path(text).is_file():
            from mcdist.files.tables import read_starts

            start = read_starts(Path(text))
    labels = [label_text(label) for label, chance in start.items() if chance != 0]
    chances = np.array([chance for chance in start.values() if chance != 0], np.float64)
    if not (abs(chances.sum() - 1) <= TOLERANCE and chances.min() > 0):
        raise InputError(f"The chances of the starts must sum to 1, not {chances.sum():g}.")
    return Starts(space.start_keys(labels), chances / chances.sum())
