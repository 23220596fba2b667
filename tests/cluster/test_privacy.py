import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

ADDRESS = re.compile(r'inet_addr\("(.+?)"\)|inet_pton\(AF_INET6, "(.+?)"')


@pytest.mark.skipif(
    os.geteuid() != 0 or not (shutil.which("strace") and shutil.which("ip")),
    reason="watching a run in a network of its own takes root, strace and iproute2",
)
def test_a_local_run_keeps_to_loopback_and_leaves_nothing(command, strays, tmp_path):
    # The network has a way out that leads nowhere, so that Ray sees a LAN address to prefer.
    network = (
        "ip link set lo up && ip addr add 192.0.2.2/24 dev lo && ip route add default dev lo && "
        'exec "$@"'
    )
    watch = [
        "strace",
        "-f",
        "-qq",
        "--seccomp-bpf",
        "-e",
        "trace=bind,connect,sendto,sendmsg",
        "-o",
        "calls",
    ]
    words = [command.path, "pi", "--samples", "1e8", "--workers", "2"]
    home = tmp_path / "home"
    home.mkdir()
    own = {
        name: value
        for name, value in os.environ.items()
        if not re.match("RAY_|XDG_|MCDIST_CA", name)
    }
    with tempfile.TemporaryDirectory(dir="/tmp") as scratch:
        subprocess.run(
            ["unshare", "--net", "sh", "-c", network, "sh", *watch, *words],
            env=own | {"HOME": str(home), "TMPDIR": scratch},
            check=True,
        )
        assert list(Path(scratch).iterdir()) == []
    addresses = {four or six for four, six in ADDRESS.findall(Path("calls").read_text())}
    assert "127.0.0.1" in addresses
    assert addresses <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    assert {file.parent for file in home.rglob("*") if file.is_file()} == {home / ".cache/mcdist"}
    assert strays() == []
