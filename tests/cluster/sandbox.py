"""Machines for the tests: each has its own network, processes and mounts, and no way out."""

import contextlib
import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

_OWN = ["--net", "--pid", "--mount"]
_TOOLS = ("unshare", "nsenter", "ip")
QUIET = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_USAGE_STATS_REPORT_URL": "disabled"}


def needs(*tools):
    missing = [tool for tool in (*_TOOLS, *tools) if not shutil.which(tool)]
    probe = ["unshare", *_OWN, "--fork", "--mount-proc", "ip", "link", "add", "type", "veth"]
    if missing:
        return pytest.mark.skip(reason=f"a cluster of its own needs {', '.join(missing)}")
    refused = subprocess.run(probe, capture_output=True).returncode != 0
    return pytest.mark.skipif(refused, reason="a cluster in namespaces of its own takes root")


def until(condition, patience=60):
    deadline = time.monotonic() + patience
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


class Machine:
    def __init__(self, environment):
        self.environment = environment
        first = "ip link set lo up; echo; sleep infinity & wait"  # it also reaps the orphans
        words = ["unshare", *_OWN, "--fork", "--kill-child", "--mount-proc", "bash", "-c", first]
        self._keeper = subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        self._keeper.stdout.readline()
        (self._first,) = psutil.Process(self._keeper.pid).children()
        self.pid = self._first.pid

    def start(self, *words, **environment):
        entering = ["nsenter", "--target", str(self.pid), *_OWN, f"--wdns={Path.cwd()}"]
        settings = {k: v for k, v in (self.environment | environment).items() if v is not None}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
        return subprocess.Popen([*entering, *map(str, words)], env=settings, text=True, **pipes)

    def run(self, *words, status=0, **environment):
        return finished(self.start(*words, **environment), status)

    def processes(self, title=""):
        own, found = Path(f"/proc/{self.pid}/ns/pid").readlink(), []
        for process in psutil.process_iter():
            with contextlib.suppress(OSError, psutil.Error):
                inside = Path(f"/proc/{process.pid}/ns/pid").readlink() == own
                if inside and process.cmdline() and title in " ".join(process.cmdline()):
                    found.append(process)
        return found

    def close(self):
        with contextlib.suppress(psutil.NoSuchProcess):
            self._first.kill()
        self._keeper.communicate()


def finished(process, status=0):
    out, err = process.communicate(timeout=180)
    assert process.returncode == status, err + out
    return subprocess.CompletedProcess(process.args, status, out, err)


def outside_run(printed):
    return json.loads(printed) | {"run": None}


def environment_in(home):
    """`home` must have a short path, for Ray's sockets."""
    (home / "ray_bootstrap_config.yaml").write_text("{}")  # or a head asks which cloud it is on
    kept = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
    places = {name: str(home) for name in ("HOME", "TMPDIR", "RAY_TMPDIR")}
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return kept | QUIET | places | {"PATH": path, "RAY_AUTH_TOKEN": secrets.token_hex(32)}


class Cluster:
    """A head with one CPU, and a second node with another, which cannot see `hidden`."""

    address, jobs = "10.9.0.1:6379", "http://127.0.0.1:8265"

    def __init__(self, home, hidden):
        self.head, self._unseen, self._nodes = Machine(environment_in(home)), (home, hidden), 0
        self.head.run("sh", "-c", "ip addr add 10.9.0.1/32 dev lo && ip route add default dev lo")
        self.head.run("ray", "start", "--head", "--num-cpus=1", "--node-ip-address=10.9.0.1")
        self.node = None

    def add_node(self):
        if self.node is not None:
            return
        self.node, self._nodes = Machine(self.head.environment), self._nodes + 1
        link, address = f"node{self._nodes}", f"10.9.1.{self._nodes}"
        ends = [
            link,
            "netns",
            self.head.pid,
            "type",
            "veth",
            "peer",
            "eth0",
            "netns",
            self.node.pid,
        ]
        subprocess.run(["ip", "link", "add", *map(str, ends)], check=True)
        self.head.run("sh", "-c", f"ip link set {link} up && ip route add {address} dev {link}")
        wiring = f"ip addr add {address} dev eth0 && ip link set eth0 up"
        self.node.run("sh", "-c", f"{wiring} && ip route add default via 10.9.0.1 dev eth0 onlink")
        with contextlib.chdir("/"):
            for folder in self._unseen:
                self.node.run("mount", "-t", "tmpfs", "none", folder)
            where = f"--address={self.address}", f"--node-ip-address={address}"
            self.node.run("ray", "start", "--num-cpus=1", *where)

    def lose_node(self):
        """Its link goes with it, so the head hears nothing more."""
        if self.node is not None:
            self.node.close()
        self.node = None

    def processes(self, title):
        return [p for each in (self.head, self.node) if each for p in each.processes(title)]

    def close(self):
        self.lose_node()
        self.head.close()
