"""A game against the engine, in the terminal."""

import contextlib

import click

from mcdist import Engine, InputError
from mcdist.report.summary import worth_of_best
from mcdist_cli.terminal import text, write


def play(engine: Engine, seat: int) -> None:
    if seat > engine.players:
        raise InputError(f"--seat must be from 0 to {engine.players}, not {seat}.")
    while engine.outcome is None:
        if engine.player == seat:
            write(text(f"\n{engine.board}\n", lines=True))
            if not _ask(engine):
                return
        else:
            player = engine.player
            move, worth = _think(engine)
            write(text(f"Player {player} plays {move}  ({worth})"))
            engine.play(move)
    write(text(f"\n{engine.board}\n", lines=True))
    write(text(f"The game is over: {engine.outcome}.", "bold"))


def _think(engine: Engine) -> tuple[str | None, str]:
    found = engine.search()
    return found.best, worth_of_best(found)


def _ask(engine: Engine) -> bool:
    """Have the user move. False if they leave."""
    with contextlib.suppress(EOFError):
        while (word := input("Your move, hint or quit: ").strip()).lower() != "quit":
            try:
                if word.lower() == "hint":
                    write(text("Try {}  ({})".format(*_think(engine))))
                elif word:
                    engine.play(word)
                    return True
            except InputError as error:
                click.echo(str(error), err=True)
    return False
