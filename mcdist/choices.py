"""The words that options take. The command line reads them too, before it has loaded Numba."""

from typing import Literal, TypeAlias

PREDICTION_METHODS = {
    "first-visit": "mcdist.jobs.prediction:Prediction",
    "every-visit": "mcdist.jobs.prediction:Prediction",
    "td0": "mcdist.jobs.temporal:TemporalDifference",
}
"""The job behind each."""

Averaging: TypeAlias = Literal["recent", "plain"]
ControlMethod: TypeAlias = Literal["exploring-starts", "epsilon-greedy", "off-policy"]
Merge: TypeAlias = Literal["sum", "vote"]
Refinement: TypeAlias = Literal["knowledge", "proofs", "rave", "transpositions"]
Ship: TypeAlias = Literal["auto", "trajectories", "summaries"]
Weighting: TypeAlias = Literal["weighted", "ordinary"]
