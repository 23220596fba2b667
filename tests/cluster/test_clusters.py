import json
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np
import pytest
import yaml
from ray.autoscaler._private.util import prepare_config, validate_config

from tests.cluster.sandbox import (
    QUIET,
    Machine,
    environment_in,
    finished,
    needs,
    outside_run,
    until,
)

ROOT = Path(__file__).parents[2]
ODD = """a b 'c' "d" $HOME `e`"""
MODEL = """
    from pathlib import Path
    import numpy as np
    import mcdist
    from rules import prize

    WEIGHTS = np.load(Path(__file__).with_name("weights.npy"))

    class Wheel(mcdist.Model):
        motto: str = ""
        actions = 1

        def __post_init__(self):
            self.bonus = len(self.motto)

        def reset(self, rng):
            return 0

        def step(self, state, action, rng):
            return 0, self.bonus + prize(WEIGHTS[rng.integers(3)]), True
"""
WHEEL = "predict", "my wheel.py:Wheel", "--set", f"motto={ODD}", "--seed", 1, "--json"


@pytest.fixture
def wheel(users_folder, write, tmp_path, monkeypatch):
    write("my wheel.py", MODEL)
    write("rules.py", "def prize(weight): return 2 * weight")
    np.save("weights.npy", [1.0, 2.0, 7.0])
    monkeypatch.chdir(shutil.copytree(tmp_path, users_folder / tmp_path.name))


def check_submit(machine, target, command):
    done = machine.run("mcdist", "submit", target, "--", *WHEEL, "--episodes", "1e6")
    assert outside_run(done.stdout) == outside_run(command(*WHEEL, "--episodes", "1e6").stdout)
    run = json.loads(done.stdout)["run"]
    assert run["workers"] >= 1
    assert command("show", run["folder"], "--json").stdout == done.stdout
    machine.run("mcdist", "submit", target, "--", "resume", run["folder"], "--episodes", "2e6")
    assert command.json("resume", run["folder"], "--episodes", "3e6")["episodes"] == 3_000_000
    refused = machine.run("mcdist", "submit", target, "--", "predict", "poker", status=2)
    assert "There is no model or game 'poker'" in refused.stderr
    assert len(list(Path("mcdist-runs").iterdir())) == 1


@needs()
@pytest.mark.usefixtures("wheel")
class TestARunningCluster:
    def test_a_node_that_joins_late_and_lacks_the_files_gives_the_same_bits(self, cluster, command):
        words = "mcdist", *WHEEL, "--address", cluster.address
        driver = cluster.head.start(*words, "--episodes", "1e12", "--out", "run")
        until(lambda: cluster.head.processes("ray::WorkerActor"))
        cluster.add_node()
        until(lambda: cluster.node.processes("ray::WorkerActor"))
        cluster.head.processes("bin/mcdist")[0].terminate()
        assert "mcdist resume run" in finished(driver, 143).stderr

        there = cluster.head.run(*words, "--episodes", "3e8", "--workers", 2).stdout
        assert outside_run(there) == outside_run(command(*WHEEL, "--episodes", "3e8").stdout)
        until(lambda: not cluster.processes("Actor"))

    @pytest.mark.parametrize(
        ("words", "environment", "complaint"),
        [
            (["--workers", 9], {}, "Too few CPUs"),
            (["--address", "10.9.0.1:1"], {}, "Cannot reach 10.9.0.1:1"),
            ([], {"RAY_AUTH_TOKEN": None}, "no token"),
            ([], {"RAY_AUTH_TOKEN": "0" * 64}, "token"),
            ([], {"PYTHONPATH": "edited"}, "and the driver has mcdist"),
            ([], {"PYTHONPATH": "older"}, "Version mismatch"),
        ],
    )
    def test_refusals(self, cluster, words, environment, complaint):
        patches = {
            "edited": "import mcdist_cluster.shipping as s; s.source_hash = lambda: 'edited'",
            "older": "import ray; ray.__version__ = '2.0.0'",
        }
        for folder, patch in patches.items():
            Path(folder).mkdir()
            Path(folder, "sitecustomize.py").write_text(patch)
        pi = "mcdist", "pi", "--address", cluster.address
        said = cluster.head.run(*pi, *words, status=2, **environment).stderr
        assert complaint in said
        assert "Traceback" not in said

    def test_the_jobs_route(self, cluster, command):
        job = "ray", "job", "submit", "--address", cluster.jobs, "--", "mcdist", "pi"
        assert "Ray worker" in cluster.head.run(*job).stdout
        check_submit(cluster.head, cluster.jobs, command)
        words = "mcdist", "submit", cluster.jobs, "--", "pi"
        assert "token" in cluster.head.run(*words, status=2, RAY_AUTH_TOKEN=None).stderr


@pytest.mark.parametrize("file", sorted((ROOT / "cluster").glob("*.yaml")), ids=lambda f: f.name)
def test_launcher_files_fit_rays_schema(file):
    validate_config(prepare_config(yaml.safe_load(file.read_text())))


@pytest.fixture
def server(short_home):
    """A machine with an sshd on loopback, whose root has a home of its own."""
    (home := short_home / "s").mkdir()
    for key in ("host", "user"):
        subprocess.run(
            ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", home / key], check=True
        )
    users = Path("/etc/passwd").read_text().split("\n", 1)[1]
    (home / "passwd").write_text(f"root:x:0:0::{home}:/bin/bash\n{users}")
    machine = Machine(environment_in(home))
    kept = [*QUIET, "TMPDIR", "RAY_TMPDIR", "MCDIST_CACHE"]
    exports = " ".join(f"{name}={machine.environment[name]}" for name in kept)
    (home / ".profile").write_text(f"export {exports} PIP_NO_INDEX=1; . ~/.bashrc\n")
    (home / ".bashrc").touch()
    # With no network, the environment's dependencies must be those of the tests.
    subprocess.run([sys.executable, "-m", "venv", home / "mcdist-env"], check=True)
    (packages,) = home.glob("mcdist-env/lib/*/site-packages")
    (packages / "tests.pth").write_text(sysconfig.get_path("purelib"))
    (home / "mcdist-env/bin/ray").write_text('#!/bin/sh\nexec python -m ray.scripts.scripts "$@"\n')
    (home / "mcdist-env/bin/ray").chmod(0o755)

    mounts = f"mount --bind {home}/passwd /etc/passwd && mount -t tmpfs none /run"
    machine.run("sh", "-c", f"{mounts} && mkdir /run/sshd && ip route add default dev lo")
    settings = "StrictModes=no", f"AuthorizedKeysFile={home}/user.pub", "ListenAddress=127.0.0.1"
    options = [word for setting in settings for word in ("-o", setting)]
    machine.run(shutil.which("sshd"), "-f", "/dev/null", "-h", home / "host", *options)
    yield machine, home
    machine.close()


@needs("sshd", "ssh", "ssh-keygen", "rsync")
@pytest.mark.usefixtures("wheel")
def test_ray_up_and_ray_submit(server, command):
    machine, home = server
    build = sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", Path("dist").resolve()
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    config = yaml.safe_load((ROOT / "cluster/machines.yaml").read_text())
    config["provider"] |= {"head_ip": "127.0.0.1", "worker_ips": []}
    config["auth"] = {"ssh_user": "root", "ssh_private_key": str(home / "user")}
    Path("here.yaml").write_text(yaml.safe_dump(config))

    machine.run("ray", "up", "-y", "--no-config-cache", "here.yaml")
    assert list(home.glob("mcdist-env/lib/*/site-packages/mcdist_cluster"))
    script = ROOT / "cluster/run.py"
    assert "Ray worker" in machine.run("ray", "submit", "here.yaml", script, "--", "pi").stdout
    check_submit(machine, "here.yaml", command)
