"""A command and its files as one runnable zip, and the run's folder on its way back.

`ray submit` copies one file, passes arguments to a shell unquoted and brings nothing back, and a
Ray job returns only its log. So the arguments travel inside the parcel, and all that returns does
so as marked lines of output.
"""

import base64
import io
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from mcdist.errors import InputError, RunError
from mcdist.files import runs
from mcdist_cluster import shipping

LARGEST = 450 << 20
"""Bytes. Ray's Jobs server takes a little more."""
_MAIN = "import sys\nfrom mcdist_cluster.parcel import run\nrun(sys.argv[0])\n"
_SAID, _CARRIED = "mcdist| ", "mcdist> "
_LINE = 4000


class Order(NamedTuple):
    words: list[str]  # after `mcdist`, with every path relative
    files: list[Path]
    folder: Path  # of the run, to be brought back


class Outcome(NamedTuple):
    status: int
    printed: str


def pack(order: Order, parcel: Path) -> None:
    """Files keep their whole paths, so that relative ones lead to the same place over there."""
    with zipfile.ZipFile(parcel, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        place = {"directory": _inside(Path.cwd()), "folder": _inside(order.folder)}
        label = {"words": order.words, "versions": shipping.own_version(), **place}
        archive.writestr("__main__.py", _MAIN)
        archive.writestr("order.json", json.dumps(label))
        for name, file in {_inside(file): file for file in order.files}.items():
            archive.writestr(name, file.read_bytes())
    if parcel.stat().st_size > LARGEST:
        raise InputError(
            f"The command's files come to over {LARGEST >> 20} MB, which is the limit. "
            "Copy them to the head node, and run the command there with --address auto."
        )


def run(parcel: str) -> None:
    """On the cluster's head. Should the connection break, the run stays where it is."""
    root = Path(tempfile.mkdtemp(prefix="mcdist-job-"))
    shutil.unpack_archive(parcel, root, "zip")
    Path(parcel).unlink()
    label = json.loads((root / "order.json").read_bytes())
    (directory := root / label["directory"]).mkdir(parents=True, exist_ok=True)
    signal.signal(signal.SIGTERM, lambda *_: None)  # the command gets it too, and saves its run
    status, folder = 2, root / label["folder"]
    with (root / "printed").open("wb") as printed:
        if label["versions"] != shipping.own_version():
            _say(f"Error: The cluster has {shipping.own_version()}, not {label['versions']}.")
        else:
            _say(f"Running on the cluster, in {folder}")
            status = _relay(label["words"], directory, printed)
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("status", str(status))
        archive.write(root / "printed", "printed")
        for file in folder.glob("[!.]*"):
            archive.write(file, f"run/{file.name}")
    text = base64.b64encode(packed.getvalue()).decode()
    for start in range(0, len(text), _LINE):
        print(_CARRIED + text[start : start + _LINE], flush=True)
    shutil.rmtree(root)


def receive(lines: Iterable[str], folder: Path, say: Callable[[str], None]) -> Outcome:
    """Pass on what the command says as it runs, and then put its run into `folder`."""
    carried, others = [], []
    for line in (line.rstrip("\r\n") for line in lines):
        if _SAID in line:
            say(line.partition(_SAID)[2])
        elif _CARRIED in line:
            carried.append(line.partition(_CARRIED)[2])
        elif line.strip():
            others.append(line)
    try:
        archive = zipfile.ZipFile(io.BytesIO(base64.b64decode("".join(carried))))
        files = {name: archive.read(name) for name in archive.namelist()}
    except (zipfile.BadZipFile, ValueError):
        last = "".join(f"\n  {line}" for line in others[-8:])
        raise RunError(f"The cluster did not see the command through. It said:{last}") from None
    if "run/result.json" in files and "run/progress.json" not in files:
        (folder / "progress.json").unlink(missing_ok=True)
    for name in (name for name in files if name.startswith("run/")):
        runs.write(folder / Path(name).name, files[name])
    return Outcome(int(files["status"]), files["printed"].decode())


def _relay(words: list[str], directory: Path, printed: io.BufferedWriter) -> int:
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "mcdist_cli", *words],
        cwd=directory,
        env=os.environ | {"MCDIST_ADDRESS": "auto", "MCDIST_PROGRESS": "2", "PYTHONUTF8": "1"},
        stdin=subprocess.DEVNULL,
        stdout=printed,
        stderr=subprocess.PIPE,
    ) as command:
        for line in command.stderr or ():
            _say(line.decode(errors="replace").rstrip())
    return command.returncode if command.returncode >= 0 else 128 - command.returncode


def _say(line: str) -> None:
    print(_SAID + line, flush=True)


def _inside(path: Path) -> str:
    return f"files{os.path.abspath(path)}"  # noqa: PTH100 (a link keeps its own name)
