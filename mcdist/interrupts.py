"""Keeps Ctrl-C, SIGTERM and alarms out of the places where an exception would do harm."""

import contextlib
import signal
import threading
from collections.abc import Iterator
from typing import Any

_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGALRM")]


@contextlib.contextmanager
def postponed(unless_repeated: bool = False) -> Iterator[None]:
    """Python's signal handlers wait until the block has ended."""
    heeded = _SIGNALS * (threading.current_thread() is threading.main_thread())
    handlers: dict[int, Any] = {n: h for n in heeded if callable(h := signal.getsignal(n))}
    arrived: list[int] = []
    within = True

    def on_signal(number: int, frame: Any) -> None:
        if within and not (unless_repeated and number in arrived):
            arrived.append(number)
        else:
            handlers[number](number, frame)

    try:
        for number in handlers:
            signal.signal(number, on_signal)
        yield
    finally:
        within = False
        for number, handler in handlers.items():
            signal.signal(number, handler)
    for number in arrived:
        on_signal(number, None)
