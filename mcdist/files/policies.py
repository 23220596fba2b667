"""Policies from files."""

from pathlib import Path

import numpy as np

from mcdist.arrays import Floats
from mcdist.episodes.policy import ANY, OTHERS, Policy
from mcdist.errors import InputError
from mcdist.exact.transitions import TOLERANCE
from mcdist.files.runs import unguarded
from mcdist.files.sheet import Sheet
from mcdist.files.tables import ACTION, PROBABILITY, STATE
from mcdist.models.space import Space
from mcdist.stats.index import Index


def read_policy(path: Path, space: Space, name: str) -> Policy:
    """A row for each state and its action or, with a probability, for each of its actions."""
    with Sheet(path, {"state": STATE, "action": ACTION}, {"probability": PROBABILITY}) as sheet:
        states, (state,) = sheet.labels("state")
        actions, (action,) = sheet.labels("action")
        chance: Floats = np.ones(len(state))
        if "probability" in sheet:
            chance = sheet.numbers("probability", least=0)

    others = OTHERS in states and space.model.parse_state(OTHERS) is None
    keys, valid = space.parse_states([unguarded(label) for label in states])
    if others:
        valid[states.index(OTHERS)] = None  # left out, like a terminal state
        for row in np.flatnonzero(state == states.index(OTHERS)).tolist():
            if actions[action[row]] != OTHERS:
                raise InputError(f"{sheet.where(row)}: the state * takes only the action *.")
    if False in valid:
        label = valid.index(False)
        row = int(np.argmax(state == label))
        raise InputError(f"{sheet.where(row)}: {space.no_such_state(states[label])}")
    rows = np.flatnonzero(np.array(valid, np.bool_)[state])

    numbers = np.zeros(len(actions), np.int64)
    for label in np.unique(action[rows]):
        try:
            numbers[label] = space.action_number(unguarded(actions[label]))
        except InputError as error:
            raise InputError(f"{sheet.where(int(np.argmax(action == label)))}: {error}") from None

    index = Index(space.width)  # two spellings may name one state
    places = index.add(keys[state[rows]])
    chances = np.zeros((len(index), space.actions))
    np.add.at(chances, (places, numbers[action[rows]]), chance[rows])
    if "probability" not in sheet:
        chances = np.minimum(chances, 1)  # a row that is merely repeated does no harm
    for place in np.flatnonzero(np.abs(chances.sum(axis=1) - 1) > TOLERANCE * 1.001)[:1]:
        problem = f"has probabilities that sum to {chances[place].sum():g}, not 1"
        if "probability" not in sheet:
            problem = "has several actions. Keep one, or add a column 'probability'"
        row, text = int(rows[places == place][-1]), space.state_text(index.keys[place])
        raise InputError(f"{sheet.where(row)}: the state {text!r} {problem}.")
    return Policy(space, name, ANY if others else None).mixing(index.keys, chances)
