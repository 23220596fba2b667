"""Whether a log can speak for a target."""

from typing import Any, NamedTuple

import numpy as np

from mcdist.arrays import Floats
from mcdist.episodes import importance
from mcdist.errors import listing
from mcdist.logs.estimators import Evidence
from mcdist.logs.pairs import Pairs
from mcdist.stats import moments

_LARGEST_SHARE = 0.05  # of all the weight, for one episode
_UNCOVERED = 0.001  # actions in an episode
_WELL_VISITED = 50  # times for each action
_ROUNDING = 1e-3


class Gaps(NamedTuple):
    """Where the target takes actions that the log never does, and never would."""

    chance: Floats  # [states]

    @classmethod
    def of(cls, pairs: Pairs, target: Floats, behavior: Floats, varies: Any) -> "Gaps":
        """In a state that was seldom visited, an action may be missing by chance alone, which the
        weights allow for. It is not chance if those in the log take up all the probability."""
        complete = (pairs.by_state(behavior) > 1 - _ROUNDING) & (pairs.by_state(varies) == 0)
        often = pairs.by_state(pairs.seen["count"]) >= _WELL_VISITED * len(pairs.actions)
        missing = 1 - pairs.by_state(target)
        return cls(np.where((missing > _ROUNDING) & (complete | often), missing, 0))


def judge(evidence: Evidence, pairs: Pairs, gaps: Gaps | None) -> dict[str, Any]:
    """The verdict, with the figures behind it."""
    weighted, weights = evidence.samples["weighted"], evidence.weights
    episodes, mean = float(weights["episodes"][0]), float(moments.mean(weights)[0])
    largest, reasons = float(weights["highest"][0]), list[str]()
    uncovered = None
    if gaps is not None:
        by_state = np.nan_to_num(pairs.by_state(evidence.visits)) * gaps.chance / episodes
        if (uncovered := float(by_state.sum())) > _UNCOVERED:
            names = [",".join(cells) for cells in pairs.states]
            worst = [names[state] for state in np.argsort(-by_state) if by_state[state]]
            place = f", in the states {listing(worst)}" if worst != [""] else ""
            reasons.append(
                f"the target takes {uncovered:.2g} actions an episode that the log never "
                f"covers{place}."
            )
    if (reason := importance.distrust(weighted, evidence.needed)) is not None:
        reasons.append(reason)
    if largest > _LARGEST_SHARE * mean * episodes > 0 and largest > 2 * mean:
        share = largest / (mean * episodes)
        reasons.append(
            f"one episode has the weight {largest:,.0f}, which is {share:.0%} of them all."
        )
    return {
        "trusted": not reasons,
        "reasons": reasons,
        "mean_weight": mean,
        "largest_weight": largest,
        "uncovered": uncovered,
    }
