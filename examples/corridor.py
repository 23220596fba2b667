"""A Gymnasium environment: `mcdist control examples/corridor.py:Corridor`."""

import gymnasium


class Corridor(gymnasium.Env):
    """Walk one cell, or leap two and risk falling back to the start. Each move costs 1."""

    def __init__(self, length=8, fall=0.2):
        self.length, self.fall = length, fall
        self.observation_space = gymnasium.spaces.Discrete(length + 1)
        self.action_space = gymnasium.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cell = 0
        return self.cell, {}

    def step(self, action):
        falls = action == 1 and self.np_random.random() < self.fall
        self.cell = 0 if falls else min(self.cell + 1 + action, self.length)
        return self.cell, -1.0, self.cell == self.length, False, {}
