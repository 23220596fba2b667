"""Transition and reward arrays, as other libraries keep them, into a table's columns."""

from typing import Any

import numpy as np
import scipy

from mcdist.arrays import Floats, Ints
from mcdist.errors import InputError

_AXES = ("state,action,next", "action,state,next")


def unpack(
    transitions: Any, rewards: Any, axes: str
) -> tuple[tuple[Ints, Ints, Ints, Floats, Floats], int, int]:
    """The state, action, next state, probability and reward of each entry that is not 0, then the
    numbers of states and of actions."""
    if axes.replace(" ", "") not in _AXES:
        raise InputError(f"axes must be {_AXES[0]!r} or {_AXES[1]!r}, not {axes!r}.")
    order = [0, 1, 2] if axes.startswith("state") else [1, 0, 2]
    cube = _cube(transitions)
    states, actions, targets = (cube.shape[axis] for axis in order) if cube.ndim == 3 else (0, 0, 1)
    if states != targets:
        raise InputError(
            f"The transitions have the shape {cube.shape}, which does not fit the axes {axes}: "
            "there must be three, with as many next states as states."
        )
    state, action, after = (cube.coords[axis] for axis in order)

    rewards = _cube(rewards)
    if rewards.shape == cube.shape:
        flat = rewards.reshape((-1, states)).tocsr()
        reward = flat[cube.coords[0] * np.int64(cube.shape[1]) + cube.coords[1], after]
    elif rewards.shape in ((states, actions), (states,)):
        reward = rewards.toarray()[(state, action)[: rewards.ndim]]
    else:
        raise InputError(
            f"The rewards have the shape {rewards.shape}. "
            f"It must be {cube.shape}, {(states, actions)} or {(states,)}."
        )
    return (state, action, after, cube.data, np.asarray(reward)), states, actions


def _cube(array: Any) -> Any:
    """A dense array, a sparse one, or a sequence of sparse matrices, as one sparse array."""
    if not scipy.sparse.issparse(array) and len(array) and scipy.sparse.issparse(array[0]):
        stacked: Any = scipy.sparse.coo_array(scipy.sparse.vstack(list(array)), dtype=np.float64)
        return stacked.reshape((len(array), -1, stacked.shape[1]))
    if not scipy.sparse.issparse(array):
        array = np.array(list(array) if getattr(array, "dtype", None) == "O" else array, np.float64)
    return scipy.sparse.coo_array(array, dtype=np.float64)
