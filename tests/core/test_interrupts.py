import signal
import sys

import pytest

import mcdist
from mcdist.interrupts import postponed


def test_a_signal_waits_for_the_block_and_the_handler_comes_back():
    done = []
    with pytest.raises(KeyboardInterrupt), postponed():  # noqa: PT012
        signal.raise_signal(signal.SIGINT)
        signal.raise_signal(signal.SIGINT)
        done.append(True)
    assert done
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_a_second_ctrl_c_ends_a_policy_that_hangs(examples):
    def hangs(state):
        signal.raise_signal(signal.SIGINT)
        signal.raise_signal(signal.SIGINT)
        pytest.fail("still running")

    with pytest.raises(KeyboardInterrupt):
        mcdist.predict(f"{examples}/inventory.py:Inventory", hangs, episodes=10)


@pytest.mark.parametrize("function", ["cast", "ask"])
def test_ctrl_c_in_python_that_a_kernel_calls_is_only_ctrl_c(function, examples):
    """Numba calls ctypes' `cast` for each generator, and the loop calls `ask` for each state."""

    def interrupt(frame, event, _):
        called = event == "call" and frame.f_code.co_name == function
        if called and frame.f_back.f_code.co_name == "run":
            sys.setprofile(None)
            signal.raise_signal(signal.SIGINT)

    def predict():
        mcdist.predict(f"{examples}/inventory.py:Inventory", lambda stock: 0, episodes=10)

    predict()
    sys.setprofile(interrupt)
    try:
        with pytest.raises(KeyboardInterrupt):
            predict()
    finally:
        sys.setprofile(None)
