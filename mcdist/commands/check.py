"""`check`: plays a model or a game at random, and holds it to its contract."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from mcdist.commands.check_game import game_tests
from mcdist.commands.check_model import model_tests
from mcdist.errors import McdistError
from mcdist.games.contract import Game
from mcdist.games.referee import Referee
from mcdist.jobs.task import Task
from mcdist.models.catalog import open_either
from mcdist.models.space import Space
from mcdist.usercode import blamed


@dataclass
class Report:
    model: str
    passed: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """Each says what is wrong and how to mend it."""
    notes: list[str] = field(default_factory=list)


def check(
    model: Any,
    *,
    gamma: float | None = None,
    params: Mapping[str, Any] | None = None,
    bins: str | None = None,
) -> Report:
    """Test a model or a game against its contract. One that cannot be loaded is an error."""
    opened, name = open_either(model, params, bins)
    if isinstance(opened, Game):
        return _tried(Report(name), game_tests(Referee(opened, name), gamma))
    task, report = Task(Space(opened, name), gamma), Report(name)
    try:
        tests = model_tests(task, report.problems)
    except McdistError as error:
        return Report(name, problems=[str(error)])
    report.notes = task.notes(0)
    return _tried(report, tests)


def _tried(report: Report, tests: Mapping[str, Callable[[], bool]]) -> Report:
    """A test raises an error that says what is wrong, or returns whether it applies."""
    for name, test in tests.items():
        try:
            with blamed(report.model):
                applies = test()
        except McdistError as error:
            if str(error) not in report.problems:
                report.problems.append(str(error))
        else:
            report.passed += [name] * applies
    return report
