import json
import os
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    os.environ.setdefault("MCDIST_CACHE", str(shared / "kernels"))


@pytest.fixture(scope="session", autouse=True)
def _heed_ctrl_c():
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's & has it ignored


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def examples():
    return ROOT / "examples"


@pytest.fixture
def write(tmp_path):
    def write_file(name, text):
        (tmp_path / name).write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return name

    return write_file


@pytest.fixture(scope="session")
def near():
    """Asserts that an estimate is within four of its own standard errors of the truth."""

    def check(estimate, truth):
        assert estimate.stderr is not None
        assert abs(estimate.value - truth) <= 4 * estimate.stderr

    return check


class Command:
    """The installed `mcdist`, run as a user would."""

    path = str(Path(sys.executable).with_name("mcdist"))

    def __call__(self, *words, status=0, **environment):
        done = subprocess.run(
            [self.path, *map(str, words)],
            capture_output=True,
            text=True,
            env=os.environ | environment,
            timeout=300,
        )
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    def json(self, *words, **environment):
        def refuse(constant):
            raise AssertionError(f"{constant} is not JSON")

        return json.loads(self(*words, "--json", **environment).stdout, parse_constant=refuse)


@pytest.fixture(scope="session")
def command():
    return Command()
