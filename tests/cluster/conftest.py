import contextlib
import os
import tempfile
from pathlib import Path

import psutil
import pytest

from tests.cluster.sandbox import Cluster


@pytest.fixture
def strays():
    """Marks the processes that start from now on, and lists those of them that are alive."""
    mark = os.environ["MCDIST_TEST_MARK"] = os.urandom(8).hex()

    def alive(patience=0):
        marked = [
            process
            for process in psutil.process_iter(["environ", "status"])
            if (process.info["environ"] or {}).get("MCDIST_TEST_MARK") == mark
            and process.info["status"] != psutil.STATUS_ZOMBIE
        ]
        return psutil.wait_procs(marked, patience)[1] if patience else marked

    yield alive
    del os.environ["MCDIST_TEST_MARK"]


@pytest.fixture(scope="module")
def short_home():
    with tempfile.TemporaryDirectory(dir="/tmp") as home:
        yield Path(home)


@pytest.fixture(scope="module")
def users_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("user")


@pytest.fixture(scope="module")
def cluster(short_home, users_folder):
    with (
        contextlib.chdir(users_folder),
        contextlib.closing(Cluster(short_home, users_folder)) as it,
    ):
        yield it
