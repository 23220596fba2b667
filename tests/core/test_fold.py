"""The estimators against the textbook's loops, written as plainly as can be."""

from collections import defaultdict
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcdist.episodes.fold import Estimator, fold_pairs, fold_states
from mcdist.episodes.player import Episodes
from mcdist.stats import moments

STATES, ACTIONS = 3, 2


def packed(episodes):
    """From lists of (state, action, reward)."""
    state, action, reward = np.array([step for episode in episodes for step in episode]).T
    pairs = np.arange(STATES * ACTIONS, dtype=np.uint32)
    return Episodes(
        size=len(episodes),
        truncated=0,
        keys=np.arange(STATES)[:, None],
        legal=np.ones((STATES, ACTIONS), bool),
        pair_state=pairs // ACTIONS,
        pair_action=pairs % ACTIONS,
        pair=(state * ACTIONS + action).astype(np.uint32),
        reward=reward.astype(float),
        last=np.concatenate([np.arange(len(each))[::-1] == 0 for each in episodes]),
        counted=np.ones(len(state), bool),
    )


def textbook(episodes, estimator, ratios, for_pairs):
    """Each row's estimate and squared standard error, in exact arithmetic."""
    sums = defaultdict(lambda: defaultdict(lambda: [0, 0]))
    for number, episode in enumerate(episodes):
        rows = [s * ACTIONS + a if for_pairs else s for s, a, _ in episode]
        for t, row in enumerate(rows):
            if estimator.every_visit or row not in rows[:t]:
                gain = sum(
                    Fraction(estimator.gamma) ** k * r for k, (*_, r) in enumerate(episode[t:])
                )
                weight = Fraction(1)
                for s, a, _ in episode[t + for_pairs :]:
                    weight *= Fraction(ratios[s * ACTIONS + a])
                sums[row][number][0] += 1 if estimator.ordinary else weight
                sums[row][number][1] += weight * gain
    found = {}
    for row, by_episode in sums.items():
        if total := sum(x for x, _ in by_episode.values()):
            mean = sum(y for _, y in by_episode.values()) / total
            found[row] = mean, sum((y - mean * x) ** 2 for x, y in by_episode.values()) / total**2
    return found


def folded(episodes, estimator, ratios, for_pairs):
    ratios = None if ratios is None else np.array(ratios, float)
    if for_pairs:
        return fold_pairs(packed(episodes), estimator, ratios)[0]
    return fold_states(packed(episodes), estimator, ratios)[0]


steps = st.tuples(st.integers(0, STATES - 1), st.integers(0, ACTIONS - 1), st.integers(-3, 3))
batches = st.lists(st.lists(steps, min_size=1, max_size=12), min_size=1, max_size=6)


@pytest.mark.parametrize("for_pairs", [False, True])
@pytest.mark.parametrize("every_visit", [False, True])
@pytest.mark.parametrize("weighting", [None, "weighted", "ordinary", "vanishing"])
@given(first=batches, second=batches, gamma=st.sampled_from([0, 0.5, 1]), data=st.data())
def test_two_merged_folds_match_the_textbook(
    for_pairs, every_visit, weighting, first, second, gamma, data
):
    sizes = [0, 0.5, 1, 2] if weighting != "vanishing" else [0, 2.0**-150, 2.0**-149, 2.0**60]
    ratios = weighting and data.draw(st.lists(st.sampled_from(sizes), min_size=6, max_size=6))
    estimator = Estimator(float(gamma), every_visit, weighting == "ordinary")
    total = folded(first, estimator, ratios, for_pairs)
    moments.add_to(total, folded(second, estimator, ratios, for_pairs))

    expected = textbook(first + second, estimator, ratios or [1] * 6, for_pairs)
    assert np.flatnonzero(total["x"]).tolist() == sorted(expected)
    for row, (mean, variance) in expected.items():
        assert moments.mean(total)[row] == pytest.approx(float(mean), abs=1e-9)
        found = moments.squared_residuals(total)[row] / total["x"][row] ** 2
        assert found == pytest.approx(float(variance), abs=1e-9, rel=1e-9)


@pytest.mark.parametrize(("every_visit", "value"), [(False, 2), (True, 1.5)])
def test_first_visit_is_not_last_visit(every_visit, value):
    found = folded([[(0, 0, 1), (0, 0, 1)]], Estimator(1.0, every_visit), None, False)
    assert moments.mean(found)[0] == value


@pytest.mark.parametrize(
    ("ordinary", "v", "q"), [(True, [32, 16], [16, 4]), (False, [4, 4], [4, 4])]
)
def test_an_actions_own_ratio_weights_v_but_not_q(ordinary, v, q):
    episodes, ratios = [[(0, 0, 0), (1, 1, 4)]], [2, 0, 0, 4, 0, 0]
    estimator = Estimator(1.0, ordinary=ordinary)
    assert moments.mean(folded(episodes, estimator, ratios, False))[:2].tolist() == v
    assert moments.mean(folded(episodes, estimator, ratios, True))[[0, 3]].tolist() == q


def test_episodes_of_unequal_length():
    episodes = packed([[(0, 0, 0)], [(0, 1, 0), (1, 0, 1)]])
    _, returns = fold_states(episodes, Estimator(1.0), np.array([0.2, 1.8, 1, 0, 0, 0]))
    assert moments.mean(returns.weighted())[0] == pytest.approx(0.9)
    assert moments.mean(returns.ordinary())[0] == pytest.approx(0.9)


@pytest.mark.parametrize("ratio", [0.01, 100.0])
def test_weights_far_outside_floating_point_keep_their_proportions(ratio):
    long = [(1, 0, 0)] * 2000
    episodes = packed([[(0, 0, 1), *long], [(0, 1, 5), *long]])
    states, returns = fold_states(episodes, Estimator(1.0), np.array([1, 3, ratio, 0, 0, 0.0]))
    assert [*moments.mean(states)[:1], *moments.mean(returns.weighted())] == pytest.approx([4, 4])
    assert moments.effective_size(returns.weighted())[0] == pytest.approx(1.6)
