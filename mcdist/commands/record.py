"""`record`: a model's episodes as a log, to rehearse `ope` where the truth is known."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from mcdist.commands.options import command, settings_of
from mcdist.commands.policies import open_policy
from mcdist.episodes.player import Episodes
from mcdist.episodes.policy import Policy
from mcdist.exact.truth import Truth
from mcdist.files.logs import Labels, write_log
from mcdist.jobs.sampling import seed_or_random
from mcdist.jobs.task import PREDICTING, Task
from mcdist.limits import MAX_LOG_ROWS, whole
from mcdist.models.catalog import open_model
from mcdist.models.contract import label_text
from mcdist.results import Result


@command
def record(
    model: Any,
    policy: Any = None,
    *,
    to: str | os.PathLike[str],
    target: Any = None,
    episodes: float = 10_000,
    gamma: float | None = None,
    start: Any = None,
    max_steps: int | None = None,
    params: Mapping[str, Any] | None = None,
    bins: str | None = None,
    seed: int | None = None,
) -> Result:
    """Write a policy's episodes to a new CSV or Parquet file.

    With a `target`, the log holds that policy's probabilities too, and `exact` is its value.
    """
    count, seed = whole("--episodes", episodes, most=MAX_LOG_ROWS), seed_or_random(seed)
    task = Task(open_model(model, params, bins), gamma, start, max_steps)
    truth = Truth.if_cheap(task)
    policies = {"behavior_prob": (played := open_policy(policy, task, truth))}
    if target is not None:
        policies["target_prob"] = open_policy(target, task, truth)
    values = [truth.value(each) if truth else None for each in policies.values()]  # checks both
    size = max(int(task.batch_steps / task.pilot(played, task.rules, seed).mean()), 1)
    settings = settings_of(task, params, policy=played.name, to=os.fspath(to))
    if target is not None:
        settings["target"] = policies["target_prob"].name
    result = Result(command="record", model=task.space.name, settings=settings, exact=values[-1])
    result.episodes, result.seed, cut = count, seed, list[int]()

    def batches() -> Iterator[dict[str, Any]]:
        for first in range(0, count, size):
            stream = seed, PREDICTING, first
            batch = task.play(played, task.rules, min(size, count - first), stream)
            cut.append(batch.truncated)
            yield _columns(batch, first, policies)

    result.steps = write_log(Path(to), batches())
    result.truncated, result.notes, result.warnings = sum(cut), task.notes(sum(cut)), task.warnings
    return result


def _columns(batch: Episodes, first: int, policies: dict[str, Policy]) -> dict[str, Any]:
    space, lengths = policies["behavior_prob"].space, batch.lengths
    state, action = batch.pair_state[batch.pair], batch.pair_action[batch.pair]
    return {
        "episode": np.repeat(first + np.arange(batch.size), lengths),
        "step": np.arange(len(state)) - np.repeat(lengths.cumsum() - lengths, lengths),
        "state": Labels(list(map(label_text, space.model.state_labels(batch.keys))), state),
        "action": Labels(list(map(str, space.action_labels)), action),
        "reward": batch.reward,
    } | {
        name: each.chances(batch.keys, batch.legal)[state, action]
        for name, each in policies.items()
    }
