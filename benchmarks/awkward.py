"""Models of shapes that nothing in mcdist was tuned to."""

import time

import numpy as np

import mcdist


class Long(mcdist.Model):
    """A queue that is served for 100,000 steps."""

    actions = ("slow", "fast")

    def reset(self, rng):
        return 0, 0

    def observe(self, state):
        return state[0]

    def step(self, state, action, rng):
        waiting, clock = state
        change = (rng.random() < 0.4) - (rng.random() < 0.3 + 0.3 * action)
        return (
            (min(max(waiting + change, 0), 50), clock + 1),
            -waiting - 3.0 * action,
            clock == 99_999,
        )


class Prices(mcdist.Model):
    """1,000 prices at which to sell a stock of 200."""

    actions = 1000

    def reset(self, rng):
        return 200

    def step(self, stock, price, rng):
        sold = min(rng.integers((1000 - price) // 50 + 1), stock)
        return stock - sold, sold * price / 1000, sold == stock or rng.random() < 0.05


class Plain(mcdist.Model):
    """A million places, in which a walker is dropped anywhere."""

    actions = ("north", "east", "south", "west")

    def reset(self, rng):
        return rng.integers(1000), rng.integers(1000)

    def step(self, state, action, rng):
        x, y = state[0] + (0, 1, 0, -1)[action], state[1] + (1, 0, -1, 0)[action]
        return (x % 1000, y % 1000), (x + y) % 7 / 7, rng.random() < 0.05


class Slow(mcdist.Model):
    """Plain Python that thinks for a millisecond at each step."""

    actions, compiled = 2, False

    def reset(self, rng):
        return 0

    def step(self, state, action, rng):
        until = time.perf_counter() + 0.001
        while time.perf_counter() < until:
            pass
        return state + 1, action * rng.random(), state == 9


class Gomoku(mcdist.Game):
    """Five in a row, with 225 moves to choose from."""

    actions, best_return = 225, 1

    def reset(self, rng):
        return np.zeros((17, 17), np.int8), 0

    def turn(self, state):
        return state[1] % 2

    def legal(self, state, action):
        return state[0][action // 15 + 1, action % 15 + 1] == 0

    def step(self, state, action, rng):
        board, stones = state
        row, column, won = action // 15 + 1, action % 15 + 1, False
        board[row, column] = stone = 1 + stones % 2
        for down, across in ((0, 1), (1, 0), (1, 1), (1, -1)):
            run = -1
            for way in (1, -1):
                y, x = row, column
                while board[y, x] == stone:
                    y, x, run = y + way * down, x + way * across, run + 1
            won |= run >= 5
        return (board, stones + 1), mcdist.victory(stones % 2, won), won or stones == 224
