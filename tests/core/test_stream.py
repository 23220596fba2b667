import numpy as np
import pytest

from mcdist.compiled.kernel import interpreted, kernel
from mcdist.compiled.stream import Stream, generator, open_stream, reseed
from mcdist.jobs.darts import LANES, take_turn


def sfc64_from(a, b, c):
    bits = np.random.SFC64()
    bits.state = bits.state | {"state": {"state": np.array([a, b, c, 1], np.uint64)}}
    return bits


def uncached(function):
    """A test's kernel is not among the sources that key the cache."""
    compiled = kernel(function)
    if hasattr(compiled, "_cache"):
        compiled._cache.load_overload = lambda *_: None
    return compiled


@uncached
def uniforms_between_distributions(source, out):
    rng = open_stream(source)
    for row in out:
        row[0], row[1], row[2] = rng.random(), rng.poisson(4.0), rng.normal(loc=1.0, scale=2.0)
        row[3], row[4] = rng.binomial(10, 0.3), rng.random(2)[1]


@uncached
def whole_numbers(source, out):
    rng = open_stream(source)
    reseed(rng, np.uint64(2**63 + 5), np.uint64(12345678901234567), np.uint64(2**62 + 99))
    for row in out:
        row[0], row[1], row[2] = rng.integers(13), rng.integers(-3, 2**40), rng.choice(5)
        row[3], row[4] = rng.choice((4, 5, 6), p=(0.2, 0.0, 0.8)), rng.integers(1, 7, 3).sum()


def test_a_compiled_stream_is_numpys_generator_bit_for_bit():
    drawn, numpys = np.zeros((500, 5)), generator(7)
    uniforms_between_distributions(generator(7), drawn)
    expected = [
        [
            numpys.random(),
            numpys.poisson(4.0),
            numpys.normal(1.0, 2.0),
            numpys.binomial(10, 0.3),
            numpys.random(2)[1],
        ]
        for _ in drawn
    ]
    assert drawn.tolist() == expected


def test_whole_numbers_are_the_same_compiled_or_not_and_have_their_chances():
    fast, slow = np.zeros((2, 20_000, 5), np.int64)
    whole_numbers(generator(1), fast)
    interpreted(whole_numbers)(generator(2), slow)
    assert (fast == slow).all()
    assert np.abs(np.bincount(fast[:, 0]) - 20_000 / 13).max() < 4 * np.sqrt(20_000 / 13)
    assert np.bincount(fast[:, 3])[4:] / 20_000 == pytest.approx([0.2, 0, 0.8], abs=0.012)


def test_each_lane_of_the_darts_is_numpys_sfc64():
    seeds = generator(3).bit_generator.random_raw(3 * LANES)
    lanes, words = seeds.copy(), np.zeros((5, 2 * LANES), np.uint64)
    with np.errstate(over="ignore"):
        for turn, row in enumerate(words):
            take_turn(lanes, turn, row)
    for lane in range(LANES):
        expected = sfc64_from(*seeds[lane::LANES]).random_raw(10)
        assert (words.reshape(10, LANES)[:, lane] == expected).all()


@pytest.mark.parametrize("draw", [lambda r: r.integers(0), lambda r: r.choice(2, p=(0.5, 0.2))])
def test_an_impossible_draw_is_an_error(draw):
    with pytest.raises(ValueError, match=r"rng\."):
        draw(Stream(generator(0)))
