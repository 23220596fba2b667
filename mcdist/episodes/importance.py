"""Importance ratios, and whether the weights that come of them can be trusted."""

import math

import numpy as np

from mcdist.arrays import Bools, Floats, Ints, Keys
from mcdist.episodes.fold import Returns
from mcdist.episodes.player import Episodes
from mcdist.episodes.policy import Policy
from mcdist.errors import InputError
from mcdist.stats import moments
from mcdist.stats.moments import Moments

FEWEST_EFFECTIVE = 100
_POWERS = 40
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


def histogram(returns: Returns, most: int | None = None) -> Ints:
    """The first so many episodes by their weights: those of 0, then by powers of two."""
    weight, scale = returns.weight[:most], returns.scale[:most]
    power = np.clip(np.frexp(weight)[1] - 1 + scale.astype(np.int32), -_POWERS, _POWERS)
    return np.bincount((power + _POWERS + 1) * (weight > 0), minlength=2 * _POWERS + 2)


def bins_of(counts: Ints) -> list[list[float]]:
    """A histogram's bins that are not empty: the lowest weight of each, and its count."""
    lows = [0.0, *(2.0**power for power in range(-_POWERS, _POWERS + 1))]
    return [[low, count] for low, count in zip(lows, counts.tolist(), strict=True) if count]


def distrust(weighted: Moments, needed: float) -> str | None:
    """Why no interval should rest on these weights, if there is a reason.

    The true mean of an episode's weight is 1. A sample that falls short of it has missed the rare,
    heavy episodes that hold the rest, and its variance is then too small as well.
    `needed` is from `tails`.
    """
    episodes, effective = float(weighted["episodes"][0]), float(moments.effective_size(weighted)[0])
    if effective < FEWEST_EFFECTIVE:
        return f"the importance weights leave an effective sample size of only {effective:,.1f}."
    mean = float(moments.total_weight(weighted)[0]) / episodes
    stderr = mean * math.sqrt(max(1 / effective - 1 / episodes, 0))
    if abs(mean - 1) > _SURPRISE * stderr + 1e-9:
        cause = "heavy episodes are unseen" if mean < 1 else "the probabilities are wrong"
        return f"the importance weights average {mean:.3g}, not 1, so {cause}."
    if needed > episodes:
        return (
            "the weighted returns are so skewed that an interval would need "
            f"{f'about {needed:.0e}' if needed < 1e15 else 'countless'} episodes."
        )
    return None
