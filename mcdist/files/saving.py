"""A run's folder while the run goes on: its lock, its checkpoints, and at last its result."""

import contextlib
import itertools
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import filelock

from mcdist.engine.books import Books
from mcdist.engine.job import Progress
from mcdist.engine.journal import Journal
from mcdist.errors import DamageError, InputError, Interrupted
from mcdist.files import inputs, runs
from mcdist.files.documents import document
from mcdist.results import Result

DEFAULT_PLACE = Path("mcdist-runs")
LONG_RUN = 10.0  # seconds
_LOCK = ".lock"


class SavedRun(Journal):
    """Given no folder, it takes a new one under `mcdist-runs` once the run proves worth keeping."""

    def __init__(self, folder: Path | None = None, resuming: bool = False) -> None:
        self._shown, self._folder = folder, folder and folder.resolve()
        self._resuming, self._began = resuming, time.monotonic()
        self._call: dict[str, Any] = {}
        self._undo, self._recording = contextlib.ExitStack(), contextlib.ExitStack()
        self._files: list[Path] = []
        self._merged: list[int] = []  # of the jobs that have ended
        self._unwritten: dict[str, Callable[[], bytes]] = {}
        self._progress = Progress("Preparing", 0, "", None)
        self._started = self._holds_work = False

    @contextlib.contextmanager
    def running(self, command: str, arguments: dict[str, Any]) -> Iterator[None]:
        """Hold the folder while a command runs, and note what it reads before its first job."""
        self._call = {"command": command, "arguments": arguments}
        with self._undo, self._recording:
            if self._folder is not None:
                self._take(self._folder)
            self._files = self._recording.enter_context(inputs.recording())
            try:
                yield
            except KeyboardInterrupt as interruption:
                saved = self._merged and self._write(self._progress, always=True)
                folder = self._shown if saved or self._holds_work else None
                raise Interrupted(self._progress, folder) from interruption

    def begin(self, books: Books[Any]) -> None:
        self._describe()
        if self._resuming and self._folder and (file := self._folder / self._name()).exists():
            try:
                books.restore(file.read_bytes())
            except DamageError as error:
                raise InputError(
                    f"The checkpoint {file.name} in {self._shown} cannot be used: {error}. "
                    "Delete it to do that part of the run again."
                ) from None
        self._write(books.ledger.progress())

    def keep(self, checkpoint: Callable[[], bytes], progress: Progress) -> None:
        self._unwritten[self._name()] = checkpoint
        self._write(progress)

    def end(self, books: Books[Any]) -> None:
        self._unwritten[self._name()], self._progress = books.checkpoint, books.ledger.progress()
        self._merged.append(books.merged)

    def finish(self, result: Result) -> None:
        """Failing that, the result says so, and is not lost with it."""
        try:
            if self._flush() and self._folder:
                result.run.folder, self._holds_work = str(self._shown), True
                runs.write_result(self._folder, result)
        except OSError as error:
            result.run.folder, place = None, self._shown or DEFAULT_PLACE
            result.warnings.append(f"Cannot save the result in {place}: {error.strerror}.")

    def _name(self) -> str:
        """A job follows from those before it, so its checkpoint holds only while they stand."""
        return "-".join(["checkpoint", *map(str, self._merged)]) + ".msgpack"

    def _describe(self) -> None:
        if "inputs" not in self._call:
            self._recording.close()
            self._call["inputs"] = {os.path.relpath(f): inputs.hash_of(f) for f in self._files}

    def _write(self, progress: Progress, always: bool = False) -> bool:
        """Whether the run is now saved. On a full disk it goes on, and the old files stand."""
        self._progress = progress
        with contextlib.suppress(OSError):
            if self._flush(always) and self._folder:
                arguments = self._call["arguments"]
                so_far = Result.so_far(self._call["command"], arguments, progress)
                runs.write(self._folder / "progress.json", document(so_far))
                return True
        return False

    def _flush(self, always: bool = False) -> bool:
        if self._folder is None:
            long = time.monotonic() - self._began > LONG_RUN
            if not (always or long or self._call["command"] in ("control", "run")):
                return False
            self._shown = new_folder(self._call["command"])
            self._folder = self._shown.resolve()
            self._take(self._folder)
        if not self._started:
            self._describe()
            arguments = {k: inputs.encoded(v) for k, v in self._call["arguments"].items()}
            place = {"directory": os.path.relpath(Path.cwd(), self._folder)}
            runs.write_run(self._folder, self._call | {"arguments": arguments} | place)
            self._started = True
        for name in list(self._unwritten):
            runs.write(self._folder / name, self._unwritten[name]())
            del self._unwritten[name]
            self._holds_work = True
        return True

    def _take(self, folder: Path) -> None:
        try:
            self._undo.enter_context(held(folder, must_be_empty=not self._resuming))
        except InputError as error:
            raise InputError(str(error).replace(str(folder), str(self._shown))) from None
        self._undo.callback(self._tidy, folder)

    def _tidy(self, folder: Path) -> None:
        """A run that failed before it had done anything leaves the folder free for another try."""
        if not (self._holds_work or self._resuming):
            for name in ("run.json", "progress.json"):
                (folder / name).unlink(missing_ok=True)


@contextlib.contextmanager
def held(folder: Path, must_be_empty: bool = True) -> Iterator[None]:
    """Be the only process that writes a folder. If it is made here and stays empty, it goes."""
    lock, is_new = filelock.FileLock(folder / _LOCK, blocking=False), not folder.exists()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout:
        raise InputError(f"Another mcdist is writing {folder}. Wait for it, or end it.") from None
    except OSError as error:
        raise InputError(f"Cannot save in {folder}: {error.strerror}.") from None
    try:
        if must_be_empty and any(file.name != _LOCK for file in folder.iterdir()):
            raise InputError(
                f"{folder} is not empty, and no run is written over. Name a new folder."
            )
        yield
    finally:
        (folder / _LOCK).unlink(missing_ok=True)
        lock.release()
        if is_new and not any(folder.iterdir()):
            folder.rmdir()


def new_folder(command: str) -> Path:
    DEFAULT_PLACE.mkdir(exist_ok=True)
    name = f"{command}-{time.strftime('%Y%m%d-%H%M%S')}"
    for number in itertools.count(1):
        with contextlib.suppress(FileExistsError):
            (folder := DEFAULT_PLACE / (name if number == 1 else f"{name}-{number}")).mkdir()
            break
    return folder


def save(result: Result, folder: Path) -> Path:
    """A result alone, with nothing to resume."""
    with held(folder):
        try:
            result.run.folder = str(folder)
            runs.write_result(folder, result)
            runs.write_run(folder, {"command": result.command})
        except OSError as error:
            result.run.folder = None
            raise InputError(f"Cannot save in {folder}: {error.strerror}.") from None
    return folder
