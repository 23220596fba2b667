"""Joining a Ray cluster that is already running."""

import contextlib
import logging
import socket
from collections.abc import Iterator
from urllib.parse import urlsplit

import ray
from ray._private import ray_constants, services
from ray.exceptions import RayError

from mcdist.errors import InputError
from mcdist_cluster.local import own_signals, replaced

_PATIENCE = 5.0  # seconds


@contextlib.contextmanager
def joined_ray(address: str) -> Iterator[None]:
    if "://" in address:
        raise InputError(
            "--address takes auto or the head's HOST:PORT, on a node of the cluster. From outside, "
            f"use `mcdist submit` with a Jobs address such as http://HOST:8265, not {address}."
        )
    try:
        # Under `uv run`, Ray would upload this folder and rebuild its environment on every node.
        with own_signals(), replaced(ray_constants, {"RAY_ENABLE_UV_RUN_RUNTIME_ENV": False}):
            check_reachable(f"//{services.canonicalize_bootstrap_address_or_die(address)}")
            ray.init(address=address, logging_level=logging.ERROR)
    except InputError:
        raise
    except (RayError, RuntimeError, ConnectionError, ValueError) as error:
        ray.shutdown()
        raise InputError(f"Cannot join the cluster at {address}. {str(error).strip()}") from None
    try:
        yield
    finally:
        ray.shutdown()


def check_reachable(url: str) -> None:
    """Ray itself would keep trying for minutes."""
    parts = urlsplit(url)
    try:
        port = parts.port or {"https": 443}.get(parts.scheme, 80)
        socket.create_connection((parts.hostname, port), _PATIENCE).close()
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot reach {url.removeprefix('//')}: {getattr(error, 'strerror', None) or error}. "
            "Check the address, and that the cluster is up."
        ) from None
