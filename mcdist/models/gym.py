"""Gymnasium environments: as a compiled table where `env.P` holds, and stepped otherwise."""

import copy
import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import gymnasium
from gymnasium import wrappers
from gymnasium.envs.registration import _find_spec, load_env_creator

from mcdist.compiled.stream import Stream
from mcdist.errors import InputError
from mcdist.models.contract import Model
from mcdist.models.gym_spaces import observer
from mcdist.models.gym_table import tabulate
from mcdist.usercode import blamed

_NO_EFFECT = (wrappers.TimeLimit, wrappers.OrderEnforcing, wrappers.PassiveEnvChecker)


class Environment(Model):
    """Steps an environment, which keeps its own state: what passes as the state is only the last
    observation. Each process makes its own copy."""

    compiled = False

    def __init__(self, make: Callable[[], Any], bins: str | None) -> None:
        self._make, self._bins = make, bins
        self.env, self.time_limit = _unwrapped(make())
        space = self.env.action_space
        if not isinstance(space, gymnasium.spaces.Discrete):
            raise InputError(f"The environment's actions are {space}. They must be Discrete.")
        self.actions = range(int(space.start), int(space.start + space.n))
        self.notes: list[str] = []
        self._observe = observer(self.env.observation_space, bins)
        self._seeded_from: Any = None
        self._cuts_itself = False

    def __reduce__(self) -> tuple[Any, ...]:
        return Environment, (self._make, self._bins)

    def reset(self, rng: Stream) -> Any:
        seed = None if rng.source is self._seeded_from else rng.integers(2**31)
        self._seeded_from = rng.source
        return self._observe(self.env.reset(seed=seed)[0])

    def step(self, state: Any, action: int, rng: Stream) -> tuple[Any, float, bool]:
        observation, reward, ended, cut, _ = self.env.step(self.actions[action])
        if cut and not ended:
            self._cuts_itself = ended = True
        return self._observe(observation), reward, ended

    def out_of_range(self) -> str | None:
        """A complaint, if a short random walk leaves the observation space."""
        space, self._seeded_from = self.env.observation_space, None
        self.env.action_space.seed(0)
        observation, done = self.env.reset(seed=0)[0], False
        for _ in range(2000):
            if not space.contains(observation):
                return (
                    f"The observation {observation!r} is out of range of {space}. "
                    "Widen observation_space, or keep step() from going there."
                )
            if done:
                observation, done = self.env.reset()[0], False
            else:
                observation, _, ended, cut, _ = self.env.step(self.env.action_space.sample())
                done = ended or cut
        return None

    def why_fixed_start(self) -> str:
        return "a Gymnasium environment that is stepped starts only where its reset() puts it"

    def remarks(self) -> list[str]:
        own = "The environment truncates episodes itself. That cannot be lifted, so it ends them."
        return self.notes + [own] * self._cuts_itself


def load_environment(source: Any, settings: dict[str, Any], bins: str | None) -> Model:
    """From an id, a class or an instance."""
    if isinstance(source, gymnasium.Env):
        make: Callable[[], Any] = functools.partial(copy.deepcopy, source)
    elif isinstance(source, str):
        make = functools.partial(
            gymnasium.make, _spec(source), disable_env_checker=True, **settings
        )
    else:
        make = functools.partial(source, **settings)
    with blamed("Making the environment", InputError):
        stepped = Environment(make, bins)
    with blamed("The environment"):
        table = tabulate(stepped.env)
    if isinstance(table, str):
        stepped.notes.append(f"Stepping the environment in Python, because {table}.")
    else:
        table.notes.append("Using the compiled table from env.P, which agrees with step().")
        table.grid = _grid_of(stepped.env.unwrapped)
    model = stepped if isinstance(table, str) else table
    if stepped.time_limit:
        model.notes.append(
            f"Its time limit is lifted; --max-steps {stepped.time_limit} asks for that return."
        )
    return model


def _grid_of(env: Any) -> dict[str, Any] | None:
    match type(env).__name__:
        case "FrozenLakeEnv":
            return {"shape": [env.nrow, env.ncol], "ways": ["left", "down", "right", "up"]}
        case "CliffWalkingEnv":
            return {"shape": list(env.shape), "ways": ["up", "right", "down", "left"]}
    return None


def _spec(name: str) -> Any:
    """The registration, with its class in place of its name, so that it can travel to workers."""
    try:
        spec = _find_spec(name)
        if isinstance(spec.entry_point, str):
            creator: Any = load_env_creator(spec.entry_point)
            return dataclasses.replace(spec, entry_point=creator)
    except (gymnasium.error.Error, ImportError) as error:
        raise InputError(
            f"Cannot load gym:{name}. {error} For another package's, write gym:MODULE:ID."
        ) from None
    return spec


def _unwrapped(env: Any) -> tuple[Any, int | None]:
    """The environment without its time limit and its checks, and what that limit was."""
    if not isinstance(env, gymnasium.Wrapper):
        return env, None
    env.env, limit = _unwrapped(env.env)
    if isinstance(env, wrappers.TimeLimit):
        limit = env._max_episode_steps
    return (env.env if type(env) in _NO_EFFECT else env), limit
