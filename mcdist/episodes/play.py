"""The episode loop. It runs compiled for a compiled model, and as it stands for any other."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from mcdist.arrays import Bools, Floats, Ints
from mcdist.compiled.extending import overload
from mcdist.compiled.kernel import kernel
from mcdist.compiled.memory import bare, borrowed
from mcdist.compiled.stream import open_stream, reseed
from mcdist.compiled.tuples import from_key, to_key
from mcdist.episodes.policy import ANY, MIXED, UNDECIDED, Choices
from mcdist.stats.alias import draw
from mcdist.stats.index import locate

MODEL_METHODS = ("reset", "step", "legal", "observe", "start_at")

# Why the loop stopped.
FINISHED, TAPE_FULL, INDEX_FULL, UNANSWERED, NO_ACTION, ILLEGAL_ACTION, ENDLESS = range(7)
# What `Tape.pair_at` holds for a pair that has no number.
UNPLAYED, ILLEGAL = -1, -2


class Openings(NamedTuple):
    """How the episodes of a batch begin."""

    episodes: int
    rows: Ints  # the first episodes start in these rows of the policy; the rest by `reset`
    actions: Ints  # and take these actions first, or follow the policy where ANY
    seeds: Ints  # [episodes × 6] to restart the model's and the policy's streams, or empty


class Tape(NamedTuple):
    """Where the loop writes. States and pairs are numbered as the batch meets them, so that all
    later work follows what was visited and not the size of the model."""

    pair: Ints  # [steps]
    reward: Floats  # [steps]
    last: Bools  # [steps]
    state_at: Ints  # [policy's rows] the batch's number for a row, or ABSENT
    state_row: Ints  # [states] and back
    pair_at: Ints  # [rows × actions] the batch's number for a pair, UNPLAYED or ILLEGAL
    pair_state: Ints  # [pairs] and back
    pair_action: Ints  # [pairs]
    actions: int


class Outcome(NamedTuple):
    status: int
    steps: int
    states: int
    pairs: int
    truncated: int
    row: int  # where the loop was when it stopped
    action: int


def row_of(index: Any, observation: Any) -> Any:
    """The policy's row for an observation. Uncompiled, `index` is a dict."""
    return index[observation]


def observation_in(index: Any, row: int, like: Any) -> Any:
    return index.observation(row)


@overload(row_of)
def _row_of(index: Any, observation: Any) -> Any:
    return lambda index, observation: locate(index, to_key(observation), True)


@overload(observation_in)
def _observation_in(index: Any, row: Any, like: Any) -> Any:
    return lambda index, row, like: from_key(index.keys, row, like)


@kernel
def play(
    bound: Any,
    index: Any,
    choices: Choices,
    ask: Callable[[int], bool],
    horizon: int,
    may_cut: bool,
    openings: Openings,
    tape: Tape,
    model_source: np.random.Generator,
    policy_source: np.random.Generator,
) -> tuple[int, int, int, int, int, int, int]:
    """Play episodes onto the tape, and return an `Outcome`'s fields."""
    choice, keep, alias, epsilon = bare(choices)
    episodes, first_rows, first_actions, seeds = bare(openings)
    pairs, rewards, last, state_at, state_row, pair_at = bare(tape[:6])
    pair_state, pair_action, actions = bare(tape[6:])
    placed, paired, room = len(openings.rows), len(openings.seeds) > 0, len(tape.pair)
    model, rng, dice = borrowed(bound), open_stream(model_source), open_stream(policy_source)
    like = model.observe(model.reset(rng))
    steps = states_met = pairs_met = truncated = 0

    for episode in range(episodes):
        if paired:
            reseed(rng, seeds[6 * episode], seeds[6 * episode + 1], seeds[6 * episode + 2])
            reseed(dice, seeds[6 * episode + 3], seeds[6 * episode + 4], seeds[6 * episode + 5])
        if episode < placed:
            state = model.start_at(observation_in(index, first_rows[episode], like), rng)
            forced = first_actions[episode]
        else:
            state, forced = model.reset(rng), ANY
        limit = min(steps + horizon, room)

        while steps < limit:
            row = row_of(index, model.observe(state))
            if row < 0:
                return INDEX_FULL, steps, states_met, pairs_met, truncated, row, 0
            action, first = choice[row], row * actions
            # Most steps repeat a fixed choice in a known state, and skip all of this.
            if action < 0 or forced != ANY or epsilon > 0 or pair_at[first + action] < 0:
                if state_at[row] < 0:
                    state_at[row], state_row[states_met] = states_met, row
                    states_met += 1
                    options = 0
                    for option in range(actions):
                        if model.legal(state, option):
                            options += 1
                        else:
                            pair_at[first + option] = ILLEGAL
                    if not options or (action == UNDECIDED and not ask(row)):
                        status = UNANSWERED if options else NO_ACTION
                        return status, steps, states_met, pairs_met, truncated, row, 0
                    action = choice[row]

                if forced != ANY:
                    action, forced = (ANY if pair_at[first + forced] == ILLEGAL else forced), ANY
                elif epsilon > 0 and dice.random() < epsilon:
                    action = ANY
                if action == MIXED:
                    action = draw(keep, alias, first, actions, dice) - first
                elif action == ANY:
                    action = dice.integers(actions)
                    while pair_at[first + action] == ILLEGAL:
                        action = dice.integers(actions)

                if pair_at[first + action] == ILLEGAL:
                    return ILLEGAL_ACTION, steps, states_met, pairs_met, truncated, row, action
                if pair_at[first + action] == UNPLAYED:
                    pair_at[first + action] = pairs_met
                    pair_state[pairs_met], pair_action[pairs_met] = state_at[row], action
                    pairs_met += 1

            pairs[steps] = pair_at[first + action]
            state, rewards[steps], done = model.step(state, action, rng)
            last[steps] = done
            steps += 1
            if done:
                break
        else:
            if steps == room or not may_cut:
                status = TAPE_FULL if steps == room else ENDLESS
                return status, steps, states_met, pairs_met, truncated, 0, 0
            last[steps - 1] = True
            truncated += 1
    return FINISHED, steps, states_met, pairs_met, truncated, 0, 0
