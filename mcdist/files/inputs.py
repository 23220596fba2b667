"""What went into a run: its arguments as JSON, and the user's files that it read."""

import contextlib
import functools
import hashlib
import importlib.util
import math
import os
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from mcdist.compiled.fingerprint import signature
from mcdist.compiled.kernel import cache_folder
from mcdist.usercode import is_users

_SYSTEM = ("/dev", "/etc", "/proc", "/sys", "/usr", "/lib")
_LONGEST = 100_000  # items that an argument may have, to be written out
_recordings: list[set[str]] = []


@contextlib.contextmanager
def recording() -> Iterator[list[Path]]:
    """Afterwards, the list holds the user's files that were read: tables, a model's source, the
    modules that it imports and the data that it loads."""
    _listen()
    opened, files = set[str](), list[Path]()
    _recordings.append(opened)
    try:
        yield files
    finally:
        _recordings.pop()
    sources = {
        importlib.util.source_from_cache(n) if "__pycache__" in n else n
        for n in opened
        if _is_input(n)
    }
    files += sorted(Path(name) for name in sources if Path(name).is_file())


def hash_of(file: Path) -> str | None:
    with contextlib.suppress(OSError), file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
    return None


def encoded(value: Any) -> Any:
    """An argument as JSON. Of an object, only its name and a hash can be kept."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    if isinstance(value, str | int | float | None):
        return value
    if isinstance(value, list | tuple | Mapping) and len(value) <= _LONGEST:
        if isinstance(value, Mapping):
            return {"mapping": [[encoded(key), encoded(item)] for key, item in value.items()]}
        items = list(map(encoded, value))
        return items if isinstance(value, list) else {"tuple": items}
    return {"object": getattr(value, "__name__", type(value).__name__), "hash": signature(value)}


def decoded(value: Any) -> Any:
    """Raises LookupError for an object."""
    match value:
        case list():
            return list(map(decoded, value))
        case {"tuple": items}:
            return tuple(decoded(items))
        case {"mapping": pairs}:
            return dict(decoded(pairs))
        case {"float": text}:
            return float(text)
        case dict():
            raise LookupError(value.get("object"))
    return value


@functools.cache
def _listen() -> None:
    def hear(event: str, details: tuple[Any, ...]) -> None:
        if _recordings and event == "open" and not isinstance(details[0], int):
            for opened in _recordings if details[2] & os.O_ACCMODE == os.O_RDONLY else ():
                opened.add(os.path.realpath(os.fsdecode(details[0])))

    sys.addaudithook(hear)


def _is_input(name: str) -> bool:
    """Not the system's, a package's or a program's own settings."""
    file, here = Path(name), Path.cwd()
    if not is_users(name) or file.is_relative_to(cache_folder()):
        return False
    if file.is_relative_to(here) and here not in Path.home().parents and here != Path.home():
        return True
    hidden = any(part.startswith(".") for part in file.parts)
    return not (hidden or any(map(file.is_relative_to, _SYSTEM)))
