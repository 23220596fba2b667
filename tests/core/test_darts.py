import math

import numpy as np
import pytest
from PIL import Image, ImageDraw

import mcdist
from mcdist.compiled.stream import generator
from mcdist.jobs.darts import LANES, take_turn


def test_each_lane_is_numpys_sfc64():
    lanes = generator(0).bit_generator.random_raw(3 * LANES)
    bits = np.random.SFC64()
    bits.state |= {"state": {"state": np.array([*lanes[5::LANES], 1], np.uint64)}}
    words = np.empty((3, 2 * LANES), np.uint64)
    with np.errstate(over="ignore"):
        for turn in range(3):
            take_turn(lanes, turn, words[turn])
    assert words[:, 5::LANES].ravel().tolist() == bits.random_raw(6).tolist()


def test_counts_pass_two_to_the_32(near):
    result = mcdist.pi(samples=2**32 + 12345, seed=1)
    assert result.estimate.n == 2**32 + 12345
    near(result.estimate, math.pi)


@pytest.mark.parametrize(
    ("function", "bounds", "truth"),
    [
        (math.sin, [(0, math.pi)], 2),
        (lambda x: x[0] ** 2, [(0, 3)], 9),
        (lambda x, y: x * y, [(0, 1), (1, 3)], 2),
        (lambda x: np.sum(x**2) <= 1, [(-1, 1)] * 5, 8 * math.pi**2 / 15),
    ],
)
def test_integrals_are_the_same_compiled_or_not(near, function, bounds, truth):
    fast, slow = (
        mcdist.integrate(function, bounds, samples=1e4, seed=1, compiled=compiled).estimate
        for compiled in (True, False)
    )
    near(fast, truth)
    assert fast.value == pytest.approx(slow.value)


@pytest.mark.parametrize(
    ("function", "bounds", "complaint"),
    [
        (lambda x: np.log(x), [(-1, 1)], "is nan at"),
        (lambda x, y: x, [(0, 1)] * 3, "the bounds give 3"),
        (lambda x: x, [(1, 0)], "LOW below HIGH"),
    ],
)
def test_a_faulty_integral_is_refused(function, bounds, complaint):
    with pytest.raises((mcdist.InputError, mcdist.RunError), match=complaint):
        mcdist.integrate(function, bounds)


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [*((mode, "png") for mode in ("RGB", "RGBA", "L", "P", "1")), ("RGB", "jpg"), ("L", "jpg")],
)
def test_an_area_in_any_mode(near, mode, suffix):
    image = Image.new("RGB", (300, 200))
    ImageDraw.Draw(image).ellipse((40, 30, 220, 170), "white")
    image.convert(mode).save(f"shape.{suffix}")
    result = mcdist.area(f"shape.{suffix}", samples=1e6, seed=1)
    assert result.exact == pytest.approx(np.asarray(image).all(axis=2).sum(), rel=0.002)
    near(result.estimate, result.exact)


def test_an_absent_color_names_the_commonest():
    Image.new("RGB", (9, 9), "#336699").save("blue.png")
    assert "#336699" in mcdist.area("blue.png", samples=100).warnings[0]
    assert mcdist.area("blue.png", color="#3366a0", samples=100).exact == 81
