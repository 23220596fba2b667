import random

import msgpack
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import mcdist
from mcdist.engine import wire
from mcdist.engine.learner import Learner
from mcdist.engine.worker import Worker


@given(arrays(st.sampled_from(["?", "u4", "i4", "i8", "f4", "f8"]), array_shapes(min_side=0)))
def test_any_array_crosses_the_wire_unchanged(array):
    back = wire.unpack(wire.pack({"nested": {"array": array}}))["nested"]["array"]
    assert back.dtype == array.dtype
    assert np.array_equal(back, array, equal_nan=True)


def test_a_column_is_not_narrowed_on_the_strength_of_its_beginning():
    column = np.append(np.zeros(1000), 0.1)
    assert wire.unpack(wire.pack({"x": column}))["x"][-1] == 0.1


@pytest.mark.parametrize("packet", [msgpack.packb([99, {}]), wire.pack({"x": np.ones(9)})[:-3]])
def test_a_foreign_or_cut_packet_is_refused(packet):
    with pytest.raises(mcdist.RunError):
        wire.unpack(packet)


def test_a_blackjack_episode_takes_at_most_nine_bytes():
    executor = mcdist.Executor(ship="trajectories")
    result = mcdist.predict("blackjack", "stick:20", episodes=1e6, seed=0, executor=executor)
    assert 3 < result.run.bytes_sent / result.episodes <= 9


class Unruly(mcdist.Executor):
    """Delivers packets late, out of order and twice."""

    def advance(self, job, books):
        learner, dice, flying = Learner(job, books), random.Random(0), []
        workers = [Worker(job, "trajectories"), Worker(job, "summaries")]
        while not books.closed:
            batches = learner.assign(most=3, in_flight=6)
            assert all(batch.number < books.merged + 6 for batch in batches)
            flying += [worker.packet(batch) for batch in batches for worker in workers]
            learner.receive(flying.pop(dice.randrange(len(flying))))


@pytest.mark.parametrize(
    "run",
    [
        lambda **k: mcdist.predict("maze", "random", gamma=0.9, half_width=0.01, **k),
        lambda **k: mcdist.predict("blackjack", "stick:19", behavior="random", episodes=1e5, **k),
        lambda **k: mcdist.predict("student", "random", method="td0", episodes=1e5, **k),
        lambda **k: mcdist.control("blackjack", episodes=1e5, **k),
        lambda **k: mcdist.control("student", method="off-policy", episodes=1e4, **k),
        lambda **k: mcdist.pi(samples=1e6, **k),
    ],
)
def test_the_order_of_arrival_leaves_no_trace(run):
    orderly, unruly = run(seed=5).to_json(), run(seed=5, executor=Unruly()).to_json()
    assert unruly.pop("run")["bytes_sent"] > orderly.pop("run")["bytes_sent"]
    assert unruly == orderly
    assert run(seed=6).to_json()["estimate"] != orderly["estimate"]
