import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from mcdist import Estimate
from mcdist.stats import moments
from mcdist.stats.alias import build_alias
from mcdist.stats.index import ABSENT, Index, in_order
from mcdist.stats.quantiles import quantiles


@given(st.lists(st.lists(st.integers(0, 9), min_size=1, max_size=12).filter(any), min_size=1))
def test_alias_tables_hold_their_distributions_exactly(groups):
    first = np.cumsum([0, *map(len, groups)])
    keep, alias = build_alias(np.concatenate(groups), first)
    keep = np.minimum(keep / 2**53, 1)
    chances = keep + np.bincount(alias, 1 - keep, len(keep))
    for start, group in zip(first, groups, strict=False):
        found = chances[start : start + len(group)] / len(group)
        assert found == pytest.approx(np.array(group) / sum(group), abs=1e-12)


@given(st.lists(st.tuples(st.integers(-(2**63), 2**63 - 1), st.integers(-2, 2)), min_size=1))
def test_an_index_numbers_keys_as_a_dict_would(keys):
    index, numbers = Index(2, capacity=2), {}
    rows = index.add(np.array(keys * 2))
    assert rows.tolist() == [numbers.setdefault(key, len(numbers)) for key in keys * 2]
    assert index.find(np.array([[0, 7]])).tolist() == [ABSENT]


def test_a_large_index_numbers_a_grid_in_order_of_arrival():
    keys = np.random.default_rng(0).permutation(np.indices((300, 300)).reshape(2, -1).T)
    index, rows = Index(2), np.arange(len(keys))
    assert np.array_equal(index.add(np.vstack([keys, keys[::-1]])), np.append(rows, rows[::-1]))
    assert (index.find(keys + 300) == ABSENT).all()


@given(st.data(), st.sampled_from([3, 2**31, 2**63]))
def test_keys_sort_as_tuples_do(data, reach):
    part = st.integers(-reach, reach - 1)
    keys = data.draw(st.lists(st.tuples(part, part), min_size=1, unique=True))
    assert [keys[row] for row in in_order(np.array(keys))] == sorted(keys)


@given(st.integers(0, 999), st.sampled_from([0, 1e9]), st.lists(st.integers(1, 199), unique=True))
def test_moments_merge_to_students_interval_however_they_are_split(seed, offset, cuts):
    sample = np.random.default_rng(seed).normal(size=200) + offset
    total = moments.no_moments(1)
    for part in np.split(sample, sorted(cuts)):
        moments.add_to(total, moments.of_sample(part))
    found, sem = Estimate.of(total), stats.sem(sample - offset)
    assert found.value == pytest.approx(sample.mean(), abs=1e-6)
    assert found.stderr == pytest.approx(sem, rel=1e-9)
    assert found.half_width == pytest.approx(sem * stats.t.ppf(0.975, 199), rel=1e-4)


def test_counts_pass_two_to_the_32():
    total = moments.no_moments(1)
    for _ in range(3):
        moments.add_to(total, moments.of_successes(2**31 + 1, 2**32 + 1))
    found = Estimate.of(total)
    assert found.n == 3 * (2**32 + 1)
    assert found.stderr == pytest.approx(0.5 / np.sqrt(found.n))


@pytest.mark.parametrize(
    ("successes", "trials", "has_interval"),
    [(0, 10**6, False), (2, 10**6, False), (5, 10**6, True), (999, 999, False), (9, 20, False)],
)
def test_an_interval_needs_enough_episodes_and_events(successes, trials, has_interval):
    assert (Estimate.of(moments.of_successes(successes, trials)).low is not None) == has_interval


def test_rounding_is_not_mistaken_for_variance():
    sample = np.tile([0.1 + 0.2, 0.3], 500)
    assert Estimate.of(moments.of_sample(sample)).stderr is None


def test_quantile_intervals_cover():
    rng = np.random.default_rng(0)
    runs = [quantiles(rng.exponential(size=1000)) for _ in range(1000)]
    for level in (0.05, 0.5, 0.95):
        covered = np.mean([run[f"{level:g}"].covers(-np.log(1 - level)) for run in runs])
        assert 0.93 <= covered <= 0.985
