"""What people would run in place of mcdist. Each returns how much work it did."""

import random
from collections import Counter

import gymnasium
import numpy as np

BLOCK = 1 << 15  # NumPy is fastest while its temporaries fit the cache


def numpy_pi(blocks=1000):
    rng, inside = np.random.Generator(np.random.SFC64(1)), 0
    for _ in range(blocks):
        x, y = rng.random(BLOCK), rng.random(BLOCK)
        inside += np.count_nonzero(x * x + y * y <= 1)
    assert abs(4 * inside / (blocks * BLOCK) - np.pi) < 0.01
    return blocks * BLOCK


def numpy_blackjack(blocks=128):
    """State values for sticking on 20, a block of hands at a time. It keeps no variances."""
    rng, (gains, visits) = np.random.Generator(np.random.SFC64(1)), np.zeros((2, 704))

    def cards(count):
        return np.minimum(rng.integers(1, 14, count, np.int8), 10)

    def best(pips, ace):
        return pips + np.int8(10) * (ace & (pips < 12))

    for _ in range(blocks):
        first, second, shown = cards(BLOCK), cards(BLOCK), cards(BLOCK)
        hands, pips, ace = np.arange(BLOCK), first + second, (first == 1) | (second == 1)
        final, trail = np.zeros(BLOCK, np.int8), []
        while len(hands):
            final[hands] = total = best(pips, ace)
            trail.append(
                (hands, total * np.int16(32) + (total > pips) * np.int8(16) + shown[hands])
            )
            hitting = np.flatnonzero(total < 20)
            card = cards(len(hitting))
            pips = pips[hitting] + card
            alive = np.flatnonzero(pips < 22)
            hands, pips, ace = (
                hands[hitting][alive],
                pips[alive],
                (ace[hitting] | (card == 1))[alive],
            )
        payoff, hands = np.full(BLOCK, -1.0), np.flatnonzero(final >= 20)
        pips, ace = shown[hands], shown[hands] == 1
        while len(hands):
            card = cards(len(hands))
            pips, ace = pips + card, ace | (card == 1)
            total = best(pips, ace)
            payoff[hands] = np.sign(final[hands] - total * (total < 22))
            drawing = np.flatnonzero(total < 17)
            hands, pips, ace = hands[drawing], pips[drawing], ace[drawing]
        for hands, state in trail:
            visits += np.bincount(state, None, 704)
            gains += np.bincount(state, payoff[hands], 704)
    assert abs(gains[20 * 32 + 6] / visits[20 * 32 + 6] - 0.704) < 0.02
    return blocks * BLOCK


def gymnasium_blackjack(episodes=5000):
    env, gains, visits = gymnasium.make("Blackjack-v1"), Counter(), Counter()
    env.reset(seed=1)
    for _ in range(episodes):
        trail, ended = [env.reset()[0]], False
        while not ended:
            state, reward, ended, _, _ = env.step(int(trail[-1][0] < 20))
            trail.append(state)
        for state in trail[:-1]:
            gains[state] += reward
            visits[state] += 1
    return episodes


def gymnasium_steps(env, steps=50_000):
    """Random steps, with no learning at all."""
    actions = int(env.action_space.n)
    env.reset(seed=1)
    for _ in range(steps):
        if any(env.step(random.randrange(actions))[2:4]):
            env.reset()
    return steps
