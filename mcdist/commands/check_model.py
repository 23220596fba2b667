"""What `check` asks of a model."""

import copy
import math
import numbers
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from mcdist.compiled.stream import Stream, generator
from mcdist.episodes.player import Player, Rules
from mcdist.episodes.policy import Policy
from mcdist.errors import InputError, RunError
from mcdist.jobs.task import UNSEEDED, Task
from mcdist.models.space import Space
from mcdist.stats.agreement import agrees
from mcdist.stats.index import ABSENT
from mcdist.usercode import blamed

_STEPS = 4000
_EPISODE = 400  # steps before a walk starts afresh


class _Step(NamedTuple):
    state: Any
    key: tuple[int, ...]
    legal: list[int]
    action: int
    outcome: tuple[Any, float, bool]
    first: bool


def model_tests(task: Task, problems: list[str]) -> dict[str, Callable[[], bool]]:
    """They rest on a random walk, which is itself the first two. `problems` are those so far."""
    space, before = task.space, copy.deepcopy(_attributes(task.space))
    steps = list(_walk(space))
    return {
        "reset and step return what they should": lambda: True,
        "step leaves its state alone": lambda: True,
        "the model leaves itself alone": lambda: _unchanged(before, _attributes(space)),
        "the seed decides everything": lambda: _seeded(space, steps),
        "states that look alike have the same legal actions": lambda: _legal_alike(space, steps),
        "the action makes a difference": lambda: _actions_matter(space, steps),
        "observations are in range": lambda: _in_range(space, steps),
        "start_at goes back from an observation": lambda: _starts_at(space, steps),
        "the exact chances are those of reset and step": lambda: _chances_hold(space, steps),
        "it compiles, to the same effect": lambda: _compiles_alike(space, bool(problems)),
        "episodes end, or are discounted": lambda: _ends(task),
    }


def _walk(space: Space) -> Iterator[_Step]:
    model, rng, dice = space.model, Stream(generator(0, 0)), Stream(generator(0, 1))
    state, age = None, _EPISODE
    for _ in range(_STEPS):
        with blamed(space.name):
            if age == _EPISODE:
                state, age = model.reset(rng), 0
            key, given = space.key(model.observe(state)), copy.deepcopy(state)
            legal = [action for action in range(space.actions) if model.legal(state, action)]
        if len(key) != space.width or not legal:
            raise space.uneven(key) if legal else space.stuck(key)
        action = dice.choice(legal)
        call = f"{space.name}.step({given!r}, {action}, rng)"
        try:
            with blamed(call):
                outcome = model.step(state, action, rng)
        except RunError as error:
            advice = "If that action does not exist in that state, rule it out in legal()."
            raise RunError(f"{error}\n{advice}") from error
        _check_outcome(call, outcome)
        if not _same(given, state):
            raise InputError(f"{call} changed the state that it was given. Have it change a copy.")
        yield _Step(given, key, legal, action, copy.deepcopy(outcome), age == 0)
        state, age = outcome[0], _EPISODE if outcome[2] else age + 1


def _check_outcome(call: str, outcome: Any) -> None:
    shaped = isinstance(outcome, tuple) and len(outcome) == 3
    if not (shaped and isinstance(outcome[1], numbers.Real | np.bool_) and outcome[2] in (0, 1)):
        raise InputError(f"{call} gave {outcome!r}. Return (next state, reward, whether it ended).")
    if not math.isfinite(outcome[1]):
        raise InputError(
            f"{call} gave the reward {outcome[1]}, which is not finite. "
            "Look for a division by zero, a log of zero or an overflow."
        )


def _attributes(space: Space) -> dict[str, Any]:
    """A stepped Gymnasium environment is the one model that is meant to change."""
    return {} if hasattr(space.model, "out_of_range") else vars(space.model)


def _same(left: Any, right: Any) -> bool:
    if isinstance(left, tuple | list) and isinstance(right, tuple | list):
        return len(left) == len(right) and all(map(_same, left, right))
    if isinstance(left, dict) and isinstance(right, dict):
        return _same(list(left.items()), list(right.items()))
    if hasattr(left, "__dict__") and type(left) is type(right):
        return _same(vars(left), vars(right))
    return bool(np.array_equal(left, right)) or repr(left) == repr(right)


def _unchanged(before: dict[str, Any], after: dict[str, Any]) -> bool:
    for name in before:
        if not _same(before[name], after[name]):
            raise InputError(
                f"Playing changed self.{name}, so one episode leaks into the next. "
                "Keep whatever changes in the state."
            )
    return True


def _seeded(space: Space, steps: list[_Step]) -> bool:
    if not _same(steps, list(_walk(space))):
        raise InputError(UNSEEDED)
    return True


def _legal_alike(space: Space, steps: list[_Step]) -> bool:
    known: dict[tuple[int, ...], list[int]] = {}
    for step in steps:
        if known.setdefault(step.key, step.legal) != step.legal:
            raise InputError(
                f"Two states that look like {space.state_text(step.key)!r} have different legal "
                "actions. Put what legal() depends on into observe()."
            )
    return True


def _actions_matter(space: Space, steps: list[_Step]) -> bool:
    choices = [step for step in steps if len(step.legal) > 1]
    if not choices or hasattr(space.model, "out_of_range"):
        return False
    for seed, step in enumerate(choices):
        first, *others = (
            space.model.step(step.state, action, Stream(generator(seed))) for action in step.legal
        )
        if not all(_same(first, other) for other in others):
            return True
    raise InputError(
        "Every action has the same outcome. step() is given an action's number, from 0, and not "
        "its name."
    )


def _in_range(space: Space, steps: list[_Step]) -> bool:
    if (stray := getattr(space.model, "out_of_range", lambda: None)()) is not None:
        raise InputError(stray)
    for step in steps:
        if max(map(abs, step.key)) >= 2**63:
            raise InputError(f"The observation {step.key} is out of range: it must fit 64 bits.")
        if space.listed is not None and space.listed.find(np.array([step.key]))[0] == ABSENT:
            raise InputError(
                f"The observation {space.state_text(step.key)!r} is out of range: it is not among "
                "those that the model lists. List it, or keep step() from going there."
            )
    return True


def _starts_at(space: Space, steps: list[_Step]) -> bool:
    model, rng = space.model, Stream(generator(0))
    if model.why_fixed_start() is not None:
        return False
    for key in dict.fromkeys(step.key for step in steps):
        landed = space.key(model.observe(model.start_at(space.observation(key), rng)))
        if landed != key:
            raise InputError(
                f"start_at({key}) gave a state that looks like {landed}. "
                "It must give one that observe() turns back into its argument."
            )
    return True


def _chances_hold(space: Space, steps: list[_Step]) -> bool:
    model, starts = space.model, space.model.reset_chances()
    if starts is None:
        return False

    def looks(after: Any, reward: float, done: bool) -> Any:
        return None if done else space.key(model.observe(after)), round(float(reward), 9)

    chances: dict[Any, dict[Any, float]] = defaultdict(lambda: defaultdict(float))
    seen: dict[Any, Counter[Any]] = defaultdict(Counter)
    seen["reset"].update(looks(step.state, 0, False) for step in steps if step.first)
    listed = {"reset": [(chance, state, 0.0, False) for chance, state in starts]}
    for step in steps:
        pair: Any = step.state, step.action
        seen[pair][looks(*step.outcome)] += 1
        listed[pair] = list(model.step_chances(*pair))
    for situation, outcomes in listed.items():
        for chance, after, reward, done in (each for each in outcomes if each[0] > 0):
            chances[situation][looks(after, reward, done)] += chance
    if not agrees(chances, seen):
        raise InputError(
            "reset() and step() do not behave as reset_chances() and step_chances() say, so the "
            "exact answers are for another model. Make them agree."
        )
    return True


def _compiles_alike(space: Space, already_faulty: bool) -> bool:
    if not space.model.compiled:
        return False
    rules, policy = Rules(_EPISODE, 1, may_cut=True), Policy(space, "random")
    fast, slow = (
        Player(space, compiled).play(policy, rules, 20, (0,)) for compiled in (True, False)
    )
    same = _same(fast.pair_keys, slow.pair_keys) and _same(fast.pair, slow.pair)
    if not (same and np.allclose(fast.reward, slow.reward)) and not already_faulty:
        raise InputError(
            "Compiled, the model behaves otherwise than in Python. Look for whole numbers that "
            "outgrow 64 bits, or a global that changes."
        )
    return same


def _ends(task: Task) -> bool:
    task.pilot(Policy(task.space, "random"), task.rules, 0)
    return True
