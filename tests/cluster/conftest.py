import os

import psutil
import pytest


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
