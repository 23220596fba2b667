"""Treating sepsis in intensive care: `mcdist control examples/sepsis.py:sepsis`.

ICU-Sepsis (Choudhary, Gupta and Thomas) is an MDP built from real records, with 716 states and 25
treatments. The return is 1 if the patient survives. Its arrays come with its package, of which
nothing else is needed: `pip install --no-deps icu-sepsis`.
"""

from importlib.metadata import distribution

import numpy as np

import mcdist

FILE = distribution("icu-sepsis").locate_file("icu_sepsis/envs/assets/dynamics.npz")
CLINICIANS = np.load(FILE)["expert_policy"]


def sepsis():
    arrays = np.load(FILE)
    return mcdist.Table.from_arrays(
        arrays["tx_mat"], arrays["r_mat"], axes="state,action,next", start=arrays["d_0"]
    )


def clinicians(state):
    """How often doctors chose each treatment in this state."""
    chances = CLINICIANS[state]
    return chances if chances.any() else 0  # once the outcome is known, no choice matters
