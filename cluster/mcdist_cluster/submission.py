"""Runs a command on a cluster from outside it, through Ray's launcher or its Jobs server."""

import os
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path

from mcdist.errors import InputError
from mcdist_cluster import parcel
from mcdist_cluster.joining import check_reachable

_POLL = 0.5  # seconds


def submit(target: str, order: parcel.Order, say: Callable[[str], None]) -> parcel.Outcome:
    """`target` is a launcher file or a Jobs address."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / f"mcdist-{uuid.uuid4().hex[:12]}.pyz"
        parcel.pack(order, file)
        route = _through_jobs if target.startswith(("http://", "https://")) else _through_launcher
        return parcel.receive(route(target, file), order.folder, say)


def _through_launcher(config: str, file: Path) -> Iterator[str]:
    if not Path(config).is_file():
        raise InputError(
            f"{config} is neither a launcher file nor an address like http://HOST:8265."
        )
    with subprocess.Popen(
        [sys.executable, "-m", "ray.scripts.scripts", "submit", "--no-config-cache", config, file],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=os.environ | {"RAY_USAGE_STATS_ENABLED": "0", "RAY_COLOR_PREFIX": "0"},
        errors="replace",
    ) as launcher:
        yield from launcher.stdout or ()


def _through_jobs(address: str, file: Path) -> Iterator[str]:
    from ray.exceptions import AuthenticationError
    from ray.job_submission import JobSubmissionClient

    check_reachable(address)
    try:
        client = JobSubmissionClient(address)
        job = client.submit_job(
            entrypoint=f"python {file.name}", runtime_env={"working_dir": str(file.parent)}
        )
    except (AuthenticationError, RuntimeError, OSError) as error:
        raise InputError(f"Cannot submit to {address}. {str(error).strip()}") from None
    read, ended = 0, False
    while not ended:
        try:
            time.sleep(_POLL)
            info, log = client.get_job_info(job), client.get_job_logs(job)
        except KeyboardInterrupt:
            client.stop_job(job)  # the command saves its run, which still comes back
            continue
        *whole, _ = log.split("\n")
        yield from whole[read:]
        read, ended = len(whole), info.status.is_terminal()
    yield (info.message or "").partition("\n")[0]
