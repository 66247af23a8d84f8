"""A progress bar on standard error. It appears on a terminal, once the work proves long."""

import sys
import time
from typing import Any

_PATIENCE = 1.0  # seconds


class Progress:
    def __init__(self, label: str, total: float) -> None:
        self._label, self._total, self._done = label, total, 0.0
        self._began = time.monotonic()
        self._bar: Any = None
        self._is_outermost = False

    _active = False  # a bar inside another would fight it for the line

    def __enter__(self) -> "Progress":
        self._is_outermost, Progress._active = not Progress._active, True
        return self

    def __exit__(self, *exception: object) -> None:
        if self._is_outermost:
            Progress._active = False
        if self._bar is not None:
            self._bar.stop()

    def advance(self, work: float) -> None:
        self._done += work
        is_due = self._is_outermost and time.monotonic() > self._began + _PATIENCE
        if self._bar is None and is_due and sys.stderr and sys.stderr.isatty():
            import rich.console
            import rich.progress

            self._bar = rich.progress.Progress(
                console=rich.console.Console(stderr=True), transient=True
            )
            self._bar.add_task(self._label, total=self._total)
            self._bar.start()
        if self._bar is not None:
            self._bar.update(self._bar.task_ids[0], completed=self._done)
