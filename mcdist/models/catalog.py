"""From whatever names a model to the model."""

import inspect
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from mcdist import usercode
from mcdist.errors import InputError, listing, suggestion
from mcdist.games.connect_four import ConnectFour
from mcdist.games.contract import Game
from mcdist.games.go import Go
from mcdist.games.openspiel import OpenSpiel
from mcdist.games.referee import Referee
from mcdist.games.solitaire import Solitaire
from mcdist.games.tic_tac_toe import TicTacToe
from mcdist.models import teaching
from mcdist.models.blackjack import Blackjack
from mcdist.models.casino import Casino
from mcdist.models.contract import Model
from mcdist.models.space import Space

BUILT_IN: dict[str, Callable[..., Model | Game]] = {
    "blackjack": Blackjack,
    "casino": Casino,
    "maze": teaching.maze,
    "random-walk": teaching.random_walk,
    "student": teaching.student,
    "weather": teaching.weather,
    "connect-four": ConnectFour,
    "go": Go,
    "tic-tac-toe": TicTacToe,
}


def open_model(
    source: Any, settings: Mapping[str, Any] | None = None, bins: str | None = None
) -> Space:
    """`source` is a name as on the command line, a model or a Gymnasium environment, or a class
    or function that makes one. `settings` are its parameters."""
    if isinstance(source, Space):
        return source
    model, name = open_either(source, settings, bins)
    if isinstance(model, Game):
        raise InputError(f"{name} is a game, which is for search, play and match.")
    return Space(model, name)


def open_game(source: Any, settings: Mapping[str, Any] | None = None) -> Referee:
    """Like `open_model`. A model becomes a game for one."""
    if isinstance(source, Referee):
        return source
    game, name = open_either(source, settings, None)
    return Referee(game if isinstance(game, Game) else Solitaire(Space(game, name)), name)


def open_either(
    source: Any, settings: Mapping[str, Any] | None, bins: str | None
) -> tuple[Model | Game, str]:
    source = os.fspath(source) if isinstance(source, os.PathLike) else source
    name = source if isinstance(source, str) else getattr(source, "__name__", None)
    model = _make(_find(source) if isinstance(source, str) else source, dict(settings or {}), bins)
    return model, name or type(getattr(source, "unwrapped", model)).__name__


def owner_of(policy: Any) -> str | None:
    """The built-in model that has a policy of this name, such as stick:20."""
    named = isinstance(policy, str) and Blackjack().named_policy(policy) is not None
    return "blackjack" if named else None


def parameters(factory: Callable[..., Any]) -> dict[str, Any]:
    """What `--set` can change, with the defaults."""
    return {name: each.default for name, each in inspect.signature(factory).parameters.items()}


def _find(name: str) -> Any:
    if name in BUILT_IN:
        return BUILT_IN[name]
    if name.startswith("gym:"):
        return name
    if name.startswith("openspiel:"):
        return lambda: OpenSpiel(name.removeprefix("openspiel:"))
    if usercode.names_code(name):
        return usercode.load(name)
    if Path(name).is_file():
        from mcdist.files.tables import read_table

        return lambda minimize=False: read_table(Path(name), minimize)
    if Path(name).suffix:
        raise InputError(f"There is no file {name}.")
    hint = f" Did you mean 'gym:{name}'?" if "-v" in name else suggestion(name.lower(), BUILT_IN)
    raise InputError(
        f"There is no model or game {name!r}.{hint} Use one of {', '.join(BUILT_IN)}, "
        "or gym:ID, openspiel:NAME, TABLE.csv or FILE.py:Name."
    )


def _make(source: Any, settings: dict[str, Any], bins: str | None) -> Model | Game:
    kind = source if isinstance(source, type) else type(source)
    is_environment = any(base.__module__ == "gymnasium.core" for base in kind.__mro__)
    if settings and not (callable(source) or isinstance(source, str)):
        raise InputError("This model is already made, so its parameters cannot be set.")
    if is_environment or isinstance(source, str):
        from mcdist.models.gym import load_environment

        source = source.removeprefix("gym:") if isinstance(source, str) else source
        return load_environment(source, settings, bins)
    if isinstance(source, Model | Game):
        if bins is not None:
            raise InputError("--bins is for Gymnasium environments. A model bins in observe().")
        return source
    if not callable(source) or (isinstance(source, type) and not issubclass(source, Model | Game)):
        raise InputError(
            f"{kind.__name__} is not a model. Derive it from mcdist.Model, mcdist.Game or "
            "gymnasium.Env."
        )
    arguments = _fitted(settings, parameters(source))
    with usercode.blamed("Making the model", InputError):
        made = source(**arguments)
    return _make(made, {}, bins)


def _fitted(settings: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    """The settings in the types of their defaults, so that `demand=4` needs no new machine code."""
    fitted = {}
    for name, value in settings.items():
        if name not in defaults:
            raise InputError(
                f"The model has no parameter {name!r}. It has {listing(list(defaults)) or 'none'}."
                + suggestion(name, defaults)
            )
        kind = type(defaults[name])
        if kind in (bool, int, float):
            fits = {bool: value in (0, 1), int: isinstance(value, int | float) and value % 1 == 0}
            if isinstance(value, str | list | tuple) or not fits.get(kind, value == value):
                wanted = {bool: "true or false", int: "a whole number", float: "a number"}[kind]
                raise InputError(f"The parameter {name} must be {wanted}, not {value!r}.")
            value = kind(value)
        fitted[name] = value
    return fitted
