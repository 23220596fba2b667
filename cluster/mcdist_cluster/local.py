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
from collections.abc import Iterator, MutableMapping
from pathlib import Path
from typing import Any

import ray
from ray._private import ray_constants
from ray._raylet import AuthenticationTokenLoader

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
        # Ray skips its question to the cloud if this file is in the home folder.
        (folder / "ray_bootstrap_config.yaml").write_text("{}")

        # Ray read these two from the environment when it was imported.
        constants = {"ENABLE_RAY_CLUSTER": False, "RAY_ENABLE_UV_RUN_RUNTIME_ENV": False}
        undo.enter_context(_changed(vars(ray_constants), constants))
        variables = {
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # means loopback only, on Linux too
            "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "disabled",
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": _TOKEN,
        }
        undo.callback(AuthenticationTokenLoader.instance().reset_cache)
        undo.enter_context(_changed(os.environ, variables))
        AuthenticationTokenLoader.instance().reset_cache()
        if threading.current_thread() is threading.main_thread():  # Ray takes this signal over
            undo.callback(signal.signal, signal.SIGTERM, signal.getsignal(signal.SIGTERM))

        undo.callback(ray.shutdown, wait_for_processes=True)
        home = {"HOME": str(folder), "PYTHONUSERBASE": site.getuserbase()}
        with _changed(os.environ, home):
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
def _changed(mapping: MutableMapping[str, Any], changes: dict[str, Any]) -> Iterator[None]:
    before = {name: mapping[name] for name in changes if name in mapping}
    mapping.update(changes)
    try:
        yield
    finally:
        for name in changes:
            mapping.pop(name, None)
        mapping.update(before)
