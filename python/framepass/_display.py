"""The one thread that owns every viewer's window and GL context.

Window systems want their events handled on a single thread, and the program's own thread
keeps whatever GL context it has.
"""

import atexit
import os
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress

from . import _abi
from ._errors import ClosedError, ForkedError
from ._screen import Screen


class Display:
    def __init__(self) -> None:
        self._process = os.getpid()
        self._tasks: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._screens: list[Screen] = []
        self._thread = threading.Thread(target=self._run, name="framepass-display", daemon=True)
        self._thread.start()
        atexit.register(self._stop)

    @property
    def is_inherited(self) -> bool:
        """Whether this process is a forked child, which has no display thread."""
        return os.getpid() != self._process

    @property
    def is_this_thread(self) -> bool:
        return threading.current_thread() is self._thread

    def refuse_forked(self) -> None:
        if self.is_inherited:
            raise ForkedError(
                "a viewer was opened before this process was forked; show from the parent, or "
                "start processes with 'spawn'"
            )

    def submit(self, task: Callable[[], None]) -> None:
        """Runs the task on the display thread, soon. Safe in a finaliser."""
        self._tasks.put(task)

    def open(self, desc: _abi.ViewDesc) -> Screen:
        self.refuse_forked()
        if not self._thread.is_alive():
            raise ClosedError("the program is ending, and its viewers have been closed")
        opened: Future[Screen] = Future()

        def task() -> None:
            try:
                screen = Screen(desc)
            except Exception as error:
                opened.set_exception(error)
            else:
                self._screens.append(screen)
                opened.set_result(screen)

        self.submit(task)
        return opened.result()

    def _run(self) -> None:
        while True:
            started = time.monotonic()
            self._step_screens()
            period = min((screen.period() for screen in self._screens), default=None)
            pause = None if period is None else max(0.001, started + period - time.monotonic())
            with suppress(queue.Empty):
                task = self._tasks.get(timeout=pause)
                if task is None:
                    break
                task()
        for screen in self._screens:
            screen.close()

    def _step_screens(self) -> None:
        for screen in self._screens:
            try:
                if not screen.closed.is_set():
                    screen.step()
            except Exception as error:
                screen.close(error)
        self._screens = [screen for screen in self._screens if not screen.closed.is_set()]

    def _stop(self) -> None:
        """Closes the windows while the interpreter and the drivers are still whole."""
        if not self.is_inherited:
            self._tasks.put(None)
            self._thread.join()


_lock = threading.Lock()
_display: Display | None = None


def display() -> Display:
    global _display
    with _lock:
        _display = _display or Display()
        return _display
