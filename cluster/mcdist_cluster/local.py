"""A Ray of our own: on loopback only, authenticated, calling nobody, and gone when we are done.

Left to itself, a local Ray listens on every interface, asks cloud metadata addresses which provider
it is on (even with usage statistics off), writes a token into the home folder, and leaves its logs.
"""

import atexit
import contextlib
import logging
import os
import secrets
import shutil
import signal
import site
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import filelock
import ray
from ray._private import ray_constants
from ray._private.node import Node
from ray._raylet import AuthenticationTokenLoader  # type: ignore[attr-defined]

_LONGEST_FOLDER = 43  # bytes, to leave room in a socket's path for what Ray appends
_TOKEN = secrets.token_hex(32)


@contextlib.contextmanager
def private_ray(cpus: int) -> Iterator[None]:
    with contextlib.ExitStack() as undo:
        atexit.register(undo.close)
        undo.callback(atexit.unregister, undo.close)
        short = len(os.fsencode(tempfile.gettempdir())) + len("/mcdist-12345678") <= _LONGEST_FOLDER
        folder = Path(tempfile.mkdtemp(prefix="mcdist-", dir=None if short else "/tmp"))
        undo.callback(shutil.rmtree, folder, ignore_errors=True)
        _sweep(folder.parent)
        undo.enter_context(filelock.FileLock(folder / "taking.lock"))
        (folder / "taking.lock").rename(folder / "driver.lock")  # so it is never seen unlocked
        # Ray skips its question to the cloud if this file is in the home folder.
        (folder / "ray_bootstrap_config.yaml").write_text("{}")

        # Ray read these two from the environment when it was imported.
        constants = {"ENABLE_RAY_CLUSTER": False, "RAY_ENABLE_UV_RUN_RUNTIME_ENV": False}
        undo.enter_context(replaced(ray_constants, constants))
        variables = {
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # means loopback only, on Linux too
            "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "disabled",
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": _TOKEN,
            # Or glibc hands each batch's memory back, to fault it all in again for the next.
            "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
            "MALLOC_TRIM_THRESHOLD_": str(256 << 20),
            "MALLOC_ARENA_MAX": "1",
        }
        undo.callback(AuthenticationTokenLoader.instance().reset_cache)
        undo.enter_context(_environment(variables))
        AuthenticationTokenLoader.instance().reset_cache()

        undo.callback(ray.shutdown, wait_for_processes=True)
        home = {"HOME": str(folder), "PYTHONUSERBASE": site.getuserbase()}
        # Even with the dashboard off, its process and the autoscaler's start, and take 2 seconds.
        unneeded = replaced(Node, {"start_api_server": _skip, "start_monitor": _skip})
        with _environment(home), unneeded, own_signals():
            ray.init(
                address="local",
                num_cpus=cpus,
                num_gpus=0,
                resources={"TPU": 0},  # or Ray asks the cloud about those too
                include_dashboard=False,
                logging_level=logging.ERROR,
                _temp_dir=str(folder),
            )
        yield


@contextlib.contextmanager
def own_signals() -> Iterator[None]:
    """`ray.init` takes SIGTERM over, and would end the program before a run is saved."""
    handler = signal.getsignal(signal.SIGTERM)
    try:
        yield
    finally:
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, handler)


def _sweep(place: Path) -> None:
    """Remove the folders of drivers that were killed, whose locks are thus free."""
    for lock in place.glob("mcdist-????????/driver.lock"):
        with contextlib.suppress(OSError), filelock.FileLock(lock, blocking=False):
            shutil.rmtree(lock.parent)


def _skip(node: Any, **_: Any) -> None:
    node._webui_url = None


@contextlib.contextmanager
def _environment(changes: dict[str, str]) -> Iterator[None]:
    """Sets variables for a while, and leaves alone what the program sets meanwhile."""
    before = {name: os.environ[name] for name in changes if name in os.environ}
    os.environ.update(changes)
    try:
        yield
    finally:
        for name in changes:
            os.environ.pop(name, None)
        os.environ.update(before)


@contextlib.contextmanager
def replaced(owner: object, attributes: dict[str, Any]) -> Iterator[None]:
    with contextlib.ExitStack() as undo:
        for name, value in attributes.items():
            undo.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, value)
        yield
