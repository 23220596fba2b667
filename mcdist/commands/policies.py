"""From whatever names a policy to the policy."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mcdist import usercode
from mcdist.episodes.policy import ANY, OTHERS, Policy
from mcdist.errors import InputError, suggestion
from mcdist.exact.truth import Truth
from mcdist.jobs.task import Task
from mcdist.models.contract import label_text
from mcdist.models.space import Space
from mcdist.results import Result

_FORMS = "random, optimal, one of the model's own, FILE.csv, FILE.py:function or a run's folder"


def open_policy(source: Any, task: Task, truth: Truth | None) -> Policy:
    """`source` is a name as on the command line, a function of the state, a mapping from states
    or an array by state number, or the result of `control` or `solve`."""
    space = task.space
    if isinstance(source, Policy):
        return source
    if source is None and space.actions > 1:
        raise InputError(f"{space.name} has {space.actions} actions, so give a --policy: {_FORMS}.")
    if source is None or isinstance(source, str | os.PathLike):
        return _named("random" if source is None else os.fspath(source), task, truth)
    if isinstance(source, Result):
        if source.policy is None:
            raise InputError(f"This result of {source.command} holds no policy.")
        source = source.policy
    if isinstance(source, Sequence | np.ndarray):
        source = dict(enumerate(source))
    if isinstance(source, Mapping):
        return _mapped(source, space)
    if not callable(source):
        raise InputError(f"{source!r} is not a policy. Give {_FORMS}.")
    return Policy(space, getattr(source, "__name__", "function"), source)


def _named(name: str, task: Task, truth: Truth | None) -> Policy:
    space = task.space
    if name == "random":
        return Policy(space, name)
    if name == "optimal":
        return (truth or Truth.required(task)).optimal_policy()
    if usercode.names_code(name):
        function = usercode.load(name)
        if not callable(function):
            raise InputError(f"The policy {name} is not a function.")
        return Policy(space, name, function)
    with usercode.blamed(f"The policy {name}"):
        if (function := space.model.named_policy(name)) is not None:
            return Policy(space, name, function)
    if Path(name).exists():
        from mcdist.files import policies, runs

        file = runs.policy_file(Path(name)) if Path(name).is_dir() else Path(name)
        return policies.read_policy(file, space, name)
    raise InputError(
        f"There is no policy or file {name!r}.{suggestion(name, ['random', 'optimal'])} "
        f"Give {_FORMS}."
    )


def _mapped(answers: Mapping[Any, Any], space: Space) -> Policy:
    covers_others = space.model.parse_state(OTHERS) is None and answers.get(OTHERS) == OTHERS
    states = [state for state in answers if not (covers_others and state == OTHERS)]
    keys, valid = space.parse_states([label_text(state) for state in states])
    if False in valid:
        problem = space.no_such_state(label_text(states[valid.index(False)]))
        raise InputError(f"The policy does not fit: {problem}")
    live = np.flatnonzero(np.array(valid, np.bool_))
    policy = Policy(space, "given", ANY if covers_others else None)
    for row, place in zip(policy.rows(keys[live]).tolist(), live.tolist(), strict=True):
        policy.answer(row, answers[states[place]])
    return policy
