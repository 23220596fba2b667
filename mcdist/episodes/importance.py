"""Importance ratios, and whether the weights that come of them can be trusted."""

import math

import numpy as np

from mcdist.arrays import Bools, Floats, Keys
from mcdist.episodes.player import Episodes
from mcdist.episodes.policy import Policy
from mcdist.errors import InputError
from mcdist.stats import moments
from mcdist.stats.moments import Moments

FEWEST_EFFECTIVE = 100
_SURPRISE = 5.0  # standard errors


def ratios(target: Policy, behavior: Policy, episodes: Episodes) -> Floats:
    """π(a|s) / b(a|s) for each of a batch's pairs."""
    wanted, offered = covering(target, behavior, episodes.keys, episodes.legal)
    pairs = episodes.pair_state, episodes.pair_action
    return wanted[pairs] / offered[pairs]


def covering(target: Policy, behavior: Policy, keys: Keys, legal: Bools) -> tuple[Floats, Floats]:
    """Both policies' chances, having checked that the behavior does all that the target does."""
    wanted, offered = target.chances(keys, legal), behavior.chances(keys, legal)
    for state, action in np.argwhere((wanted > 0) & (offered == 0))[:1]:
        raise InputError(
            f"The behavior {behavior.name} does not cover the policy {target.name}: it never takes "
            f"the action {str(target.space.action_labels[action])!r} in the state "
            f"{target.space.state_text(keys[state])!r}, so its episodes say nothing of that. "
            "Give it some chance of every action that the policy takes, or use random."
        )
    return wanted, offered


def distrust(weighted: Moments) -> str | None:
    """Why no interval should rest on these weights, if there is a reason.

    The true mean of an episode's weight is 1. A sample that falls short of it has missed the rare,
    heavy episodes that hold the rest, and its variance is then too small as well.
    """
    episodes, effective = float(weighted["episodes"][0]), float(moments.effective_size(weighted)[0])
    if effective < FEWEST_EFFECTIVE:
        return f"the importance weights leave an effective sample size of only {effective:,.1f}."
    mean = float(moments.total_weight(weighted)[0]) / episodes
    stderr = mean * math.sqrt(max(1 / effective - 1 / episodes, 0))
    if abs(mean - 1) > _SURPRISE * stderr + 1e-9:
        return f"the importance weights average {mean:.3g}, not 1, so heavy episodes are unseen."
    return None
