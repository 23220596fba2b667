"""The dice game Pig: `mcdist search examples/pig.py:Pig --start 0,80,90,12`.

Roll as often as you dare, or hold and bank what you have rolled. A 1 loses it and ends your turn.
"""

import mcdist

ROLL, HOLD = 0, 1


class Pig(mcdist.Game):
    goal: int = 100

    actions = ("roll", "hold")
    best_return = 1

    def reset(self, rng):
        return 0, 0, 0, 0  # the mover, their score, the rival's, and what is at stake

    def turn(self, state):
        return state[0]

    def legal(self, state, action):
        return action == ROLL or state[3] > 0

    def step(self, state, action, rng):
        player, own, rival, stake = state
        if action == ROLL:
            die = rng.integers(1, 7)
            if die > 1:
                return (player, own, rival, stake + die), (0, 0), False
            stake = 0
        won = own + stake >= self.goal
        return (1 - player, rival, own + stake, 0), mcdist.victory(player, won), won

    def playout_move(self, state, rng):
        """Holding at 20 is nearly right, and makes playouts far more telling than random ones."""
        _, own, _, stake = state
        return HOLD if stake >= min(20, self.goal - own) else ROLL

    def render(self, state):
        player, own, rival, stake = state
        return f"Player {player + 1} has {own} and {stake} at stake, against {rival}."
