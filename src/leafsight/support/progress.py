"""Messages and progress, on standard error."""

import os
import shutil
import sys
import time
from collections.abc import Iterable, Iterator
from typing import Self, TypeVar

from leafsight.support.text import duration, printable

Item = TypeVar("Item")

_QUIET_SECONDS = 2.0
_TERMINAL_INTERVAL = 0.25
_LOG_INTERVAL = 30.0


def say(message: str) -> None:
    if _speaks():
        print(printable(message), file=sys.stderr, flush=True)


def _speaks() -> bool:
    return os.environ.get("RANK", "0") == "0"  # Launchers number their processes.


class Progress:
    """How far a job is and how long it has left: one line in a terminal, a few in a log."""

    def __init__(self, title: str, done: float = 0.0) -> None:
        self._title = title
        self._first_done = done
        self._started = time.monotonic()
        self._next_report = self._started + _QUIET_SECONDS
        self._on_screen = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()

    def seconds_left(self, done: float) -> float:
        spent = time.monotonic() - self._started
        return spent * max(1 - done, 0) / max(done - self._first_done, 1e-9)

    def is_due(self) -> bool:
        return time.monotonic() >= self._next_report and _speaks()

    def update(self, done: float | None, detail: str) -> None:
        """`done` runs from 0 to 1, and is None where the job's size is unknown."""
        if not self.is_due():
            return
        now = time.monotonic()
        line = f"{self._title}: {detail}"
        if done is not None:
            left = duration(self.seconds_left(done))
            line = f"{self._title}: {min(done, 1):.0%}, {detail}, about {left} left"
        if sys.stderr.isatty():
            self.clear()
            line = line[: shutil.get_terminal_size().columns - 1]
            print(line, end="", file=sys.stderr, flush=True)
            self._on_screen = len(line)
            self._next_report = now + _TERMINAL_INTERVAL
        else:
            say(line)
            self._next_report = now + _LOG_INTERVAL

    def clear(self) -> None:
        if self._on_screen:
            print(f"\r{' ' * self._on_screen}\r", end="", file=sys.stderr, flush=True)
            self._on_screen = 0


def track(items: Iterable[Item], total: int, title: str, printed: bool = False) -> Iterator[Item]:
    """`printed` tells that each item goes to standard output, which may be the same screen."""
    with Progress(title) as progress:
        for count, item in enumerate(items, 1):
            if printed and sys.stdout.isatty():
                progress.clear()
            yield item
            progress.update(count / total, f"{count:,} of {total:,}")
