"""How many episodes an importance-sampled interval needs, with those too rare to have been seen.

A product of ratios has a heavy tail, and a sample that lacks its heavy episodes looks the better
for it: its variance is small, and its effective size large. The single steps, though, are well
sampled. So the moments of the product are built up from theirs, as if steps were independent:

    E[ρᵏ] = Σₜ (Π over u < t of E[rᵤᵏ, and the episode goes on]) · E[rₜᵏ, and it ends]

The same with |reward|ᵏ for the ending gives the moments of the weighted rewards. Cochran's rule
then asks for a number of episodes in proportion to the squared skewness.
"""

import numpy as np

from mcdist.arrays import Bools, Floats
from mcdist.compiled.kernel import kernel

_STEPS = 1024  # later ones are left out
_FEWEST_ROWS = 10  # and so are those that too few episodes reach
_TAIL, _FEWEST_IN_TAIL = 0.1, 100  # a share of the episodes; rows
_COCHRAN = 30
_GOES_ON, _ENDS, _PAYS = range(3)


def no_profile() -> Floats:
    """[steps, powers, 3]: by step, the sums of rᵏ for k = 0, 2 and 3, in the three ways above."""
    return np.zeros((0, 3, 3))


def profile_of(ratios: Floats, rewards: Floats, last: Bools) -> Floats:
    """From each step's ratio and reward, and whether it is its episode's last."""
    profile = np.zeros((_STEPS, 3, 3))
    return profile[: _add_steps(ratios, np.ascontiguousarray(rewards), last, profile)]


def joined(one: Floats, other: Floats) -> Floats:
    short, long = sorted((one, other), key=len)
    return np.concatenate([long[: len(short)] + short, long[len(short) :]])


def episodes_needed(profile: Floats, gamma: float) -> float:
    if not len(profile):
        return 0.0
    # If the longest episodes' squared ratios grow faster than they thin out, there is no variance.
    tail = profile[profile[:, 0, 0] <= _TAIL * profile[0, 0, 0]].sum(axis=0)
    if tail[1, _GOES_ON] > tail[0, 0] >= _FEWEST_IN_TAIL:
        return np.inf
    profile = profile[: max(np.count_nonzero(profile[:, 0, 0] >= _FEWEST_ROWS), 1)].copy()
    profile[-1, 1:, _ENDS] += profile[-1, 1:, _GOES_ON]
    with np.errstate(all="ignore"):
        means = np.log(profile[:, 1:] / profile[:, :1, :1])
        reach = np.concatenate([np.zeros((1, 2)), means[:-1, :, _GOES_ON].cumsum(axis=0)])
        discount = np.log(gamma ** np.outer(np.arange(len(profile)), (2, 3)))
        weights = np.logaddexp.reduce(reach + means[:, :, _ENDS])
        rewards = np.logaddexp.reduce(reach + means[:, :, _PAYS] + discount)
        skews = [np.exp(2 * third - 3 * second) for second, third in (weights, rewards)]
    return _COCHRAN * float(np.nan_to_num(skews).max())


@kernel
def _add_steps(ratios: Floats, rewards: Floats, last: Bools, profile: Floats) -> int:
    step = longest = 0
    for i in range(len(ratios)):
        if step < _STEPS:
            sums, way = profile[step], np.int64(last[i] | (step == _STEPS - 1))
            ratio, paid = ratios[i], ratios[i] * abs(rewards[i])
            sums[0, 0] += 1
            sums[1, way] += ratio * ratio
            sums[2, way] += ratio * ratio * ratio
            sums[1, _PAYS] += paid * paid
            sums[2, _PAYS] += paid * paid * paid
            longest = max(longest, step + 1)
        step = (step + 1) * (1 - last[i])
    return longest
