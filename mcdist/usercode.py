"""Users' own Python: loading it from a file, and pointing at the line that went wrong."""

import contextlib
import functools
import re
import site
import sys
import sysconfig
import traceback
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from mcdist.errors import InputError, McdistError, RunError, suggestion

_REFERENCE = re.compile(r"(?P<file>.+\.py)(?::(?P<name>\w+))?", re.IGNORECASE)
_loaded: set[str] = set()


def names_code(text: str) -> bool:
    return _REFERENCE.fullmatch(text) is not None


def load(reference: str) -> Any:
    """The object that `FILE.py:name` names, as the file and the modules beside it now stand."""
    parts = _REFERENCE.fullmatch(reference)
    if parts is None:
        raise InputError(f"{reference!r} should name something in a file, as in FILE.py:name.")
    file, name = Path(parts["file"]), parts["name"]
    if not file.is_file():
        raise InputError(f"There is no file {file}.")
    module = _execute(file.resolve())
    defined = [
        key
        for key, value in vars(module).items()
        if getattr(value, "__module__", None) == module.__name__
    ]
    if name is None or not hasattr(module, name):
        problem = f"{file} has no {name!r}" if name else f"Say what to use, as in {file}:NAME"
        listed = ", ".join(defined) or "nothing"
        raise InputError(f"{problem}. It defines {listed}.{suggestion(name or '', defined)}")
    return getattr(module, name)


def _execute(file: Path) -> ModuleType:
    # An edit to a sibling must show, and two folders may each have their own `helpers`.
    for name in _loaded:
        sys.modules.pop(name, None)
    _loaded.clear()
    module = ModuleType(f"_mcdist_{re.sub(r'[^0-9a-zA-Z]', '_', file.stem)}")
    module.__file__ = str(file)
    before = set(sys.modules)
    sys.modules[module.__name__] = module
    sys.path[:] = [str(file.parent), *(entry for entry in sys.path if entry != str(file.parent))]
    # Python's bytecode files miss an edit of the same length within the same second.
    bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        with blamed(f"Loading {file.name}", InputError):
            exec(compile(file.read_bytes(), file, "exec", dont_inherit=True), vars(module))
    finally:
        sys.dont_write_bytecode = bytecode
        _loaded.update(
            name
            for name, imported in users_modules().items()
            if name not in before and Path(str(imported.__file__)).is_relative_to(file.parent)
        )
    return module


def users_modules() -> dict[str, ModuleType]:
    """The loaded modules that no package installed, and that another machine will thus lack."""
    return {
        name: module
        for name, module in list(sys.modules.items())
        if isinstance(module, ModuleType)
        and isinstance(file := vars(module).get("__file__"), str)
        and file.endswith(".py")
        and is_users(file)
    }


def is_users(file: str) -> bool:
    return not (file.startswith(_installed()) or "site-packages" in file)


@functools.cache
def _installed() -> tuple[str, ...]:
    packages = [sys.modules.get(name) for name in ("mcdist", "mcdist_cluster", "mcdist_cli")]
    folders = [
        *(package.__path__[0] for package in packages if package),
        *(sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib", "scripts")),
        *site.getsitepackages(),
        site.getusersitepackages(),
    ]
    return ("<frozen", "<string>", *(str(Path(folder) / "_")[:-1] for folder in folders))


@contextlib.contextmanager
def blamed(subject: str, kind: type[McdistError] = RunError) -> Iterator[None]:
    """Report an exception from a user's code as one message, with their own file and line."""
    try:
        yield
    except McdistError:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        shown = [frame for frame in frames if is_users(frame.filename)] or frames[-1:]
        lines = [*traceback.format_list(shown[-5:]), *traceback.format_exception_only(error)]
        raise kind(f"{subject} failed:\n{''.join(lines).rstrip()}") from error
