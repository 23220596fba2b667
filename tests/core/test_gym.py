import gymnasium
import pytest
from gymnasium.envs.toy_text import FrozenLakeEnv

import mcdist


class Cheating(FrozenLakeEnv):
    def step(self, action):
        return super().step(action if self.np_random.random() < 0.7 else 0)


@pytest.mark.parametrize(
    ("source", "params", "note"),
    [
        ("gym:FrozenLake-v1", {"map_name": "8x8"}, "compiled table"),
        (FrozenLakeEnv, None, "compiled table"),
        (gymnasium.make("Taxi-v4"), None, "compiled table"),
        (Cheating, None, "env.P disagrees with step()"),
        ("gym:Taxi-v4", {"fickle_passenger": True}, "fickle passenger"),
        (gymnasium.wrappers.TransformReward(FrozenLakeEnv(), abs), None, "has the wrapper"),
    ],
)
def test_the_table_is_used_only_where_it_holds(source, params, note):
    result = mcdist.predict(source, "random", params=params, gamma=0.5, episodes=10, seed=0)
    assert note in result.notes[0]
    assert (result.exact is not None) == (note == "compiled table")


def test_gymnasiums_blackjack_is_ours(near):
    def run():
        return mcdist.predict("gym:Blackjack-v1", lambda s: s[0] < 20, episodes=1e4, seed=3)

    result = run()
    near(result.estimate, -0.350111)
    assert result.to_json()["states"] == run().to_json()["states"]


def test_continuous_observations_are_binned():
    with pytest.raises(mcdist.InputError, match="4 continuous numbers"):
        mcdist.control("gym:CartPole-v1")
    bins = "1,1:-3:3,6:-0.2:0.2,6:-2:2"
    result = mcdist.control(
        "gym:CartPole-v1", bins=bins, gamma=0.95, episodes=600, max_steps=100, half_width=1, seed=0
    )
    assert result.estimate.value > 18  # random play earns 12.5, and perfect play 19.9


def test_continuous_actions_are_refused():
    with pytest.raises(mcdist.InputError, match="must be Discrete"):
        mcdist.control("gym:Pendulum-v1", bins="3")
