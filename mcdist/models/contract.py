"""What mcdist asks of a model. The built-in ones use nothing more than this."""

import dataclasses
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias, dataclass_transform

from mcdist.arrays import Keys
from mcdist.compiled.stream import Stream
from mcdist.exact.transitions import Transitions

Label: TypeAlias = str | int | tuple[int, ...]
"""A state or an action as results show it."""


class Chart(NamedTuple):
    """A policy as a grid of letters, in lower case where the choice is a close call."""

    columns: list[str]
    sections: dict[str, dict[str, list[str]]]  # by title, then by the label of a row
    legend: str


@dataclass_transform(eq_default=False)
class Model:
    """A world to act in. Subclass it, set `actions`, and write `reset` and `step`.

    A subclass is a dataclass: its annotated fields are the parameters that `--set` changes.
    Actions reach the model as numbers from 0. The methods from `reset` to `start_at` are compiled,
    with the helpers they call, and must draw all their randomness from `rng`.

    The optional names are long so that they leave the short ones to parameters.
    """

    actions: Any = None
    """How many actions there are, or their names. Every model sets this."""
    default_gamma: Any = 1.0
    compiled: Any = True
    """False runs the model as plain Python."""
    minimize: Any = False
    """True if the rewards are costs."""
    wins_and_losses: Any = False
    """True if the sign of the return means a win, a draw or a loss."""
    is_wager: Any = False
    """True if the return is the net of a bet of 1. Results then give the house edge, from more
    episodes, and the worth of each action at a `--start`."""
    starts_alone_compare: Any = False
    """True if later visits to an observation have other returns than `start_at` gives it, whatever
    the action. Exploring starts then learn from the first step of each episode alone."""

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(cls, eq=False)
        if cls.observe is not Model.observe and cls.start_at is Model.start_at:
            cls.start_at = _no_way_back  # type: ignore[method-assign]

    def reset(self, rng: Stream) -> Any:
        """The first state of an episode."""
        raise NotImplementedError("a model needs a method reset(self, rng)")

    def step(self, state: Any, action: int, rng: Stream) -> tuple[Any, float, bool]:
        """The next state, the reward, and whether the episode has ended."""
        raise NotImplementedError("a model needs a method step(self, state, action, rng)")

    def legal(self, state: Any, action: int) -> bool:
        """Whether an action exists in a state. States that look alike must agree."""
        return True

    def observe(self, state: Any) -> Any:
        """What policies and tables see of a state: a whole number, or a flat tuple of them."""
        return state

    def start_at(self, observation: Any, rng: Stream) -> Any:
        """A state that looks like `observation`. Only a model with `observe` needs its own."""
        return observation

    def why_fixed_start(self) -> str | None:
        """Why an episode cannot begin in any state that we like, or None if it can."""
        if type(self).start_at is _no_way_back:
            return "it has observe() but no start_at(observation, rng) to go back from it"
        return None

    def reset_chances(self) -> Iterable[tuple[float, Any]] | None:
        """For exact answers: each chance and state that `reset` can give."""
        return None

    def step_chances(self, state: Any, action: int) -> Iterable[tuple[float, Any, float, bool]]:
        """For exact answers: each chance, next state, reward and ending that `step` can give."""
        raise NotImplementedError("a model with reset_chances needs step_chances too")

    def exact_table(self) -> Transitions | None:
        """For exact answers: the same, for a model that already has it as arrays."""
        return None

    def all_observations(self) -> Iterable[Any] | None:
        """Every observation in which an episode can be, if they are known."""
        return None

    def named_policy(self, name: str) -> Any:
        """The model's own policy of this name, as a function of the observation, or None."""
        return None

    def state_labels(self, keys: Keys) -> Sequence[Label]:
        """How results show these observations, and what a policy function is given."""
        parts = keys.T.tolist()
        return list(parts[0] if len(parts) == 1 else zip(*parts, strict=True))

    def parse_state(self, label: str) -> tuple[int, ...] | None:
        """The observation that a user wrote, as a tuple. None if it is none, () if terminal."""
        return whole_numbers(label)

    def policy_chart(self, policy: Mapping[Any, Any], close: set[Any]) -> Chart | None:
        """A policy from states to actions as a grid, which is then printed and saved."""
        return None

    def grid_layout(self) -> dict[str, Any] | None:
        """For pictures, where states number a grid's cells by rows: its `shape`, and the `ways` of
        the actions (up, down, left, right). States that are (row, column) need none."""
        return None

    def remarks(self) -> list[str]:
        """What a reader of the results should know about how the model was understood."""
        return []


def _no_way_back(self: Model, observation: Any, rng: Stream) -> Any:
    """Never called, but the episode loop compiles only if `start_at` gives a state."""
    return self.reset(rng)


def whole_numbers(text: str) -> tuple[int, ...] | None:
    """From `13,2,1` or `(13, 2, True)`."""
    words = re.sub(r"[][(),;]", " ", text.lower()).split()
    words = [{"true": "1", "false": "0"}.get(word, word) for word in words]
    whole = words and all(re.fullmatch(r"-?\d{1,18}(\.0+)?", word) for word in words)
    return tuple(int(word.partition(".")[0]) for word in words) if whole else None


def label_text(label: Label | list[int]) -> str:
    return ",".join(map(str, label)) if isinstance(label, tuple | list) else str(label)
