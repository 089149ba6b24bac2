"""Arrays on the screen, in one call."""

import weakref
from concurrent.futures import Future
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _abi
from ._display import display
from ._errors import ClosedError, InvalidError
from ._frameworks import borrow
from ._picture import as_image, levels_for
from ._screen import Screenshot
from ._waiting import seconds

_TARGETS = {None: _abi.VIEW_AUTO, False: _abi.VIEW_WINDOW, True: _abi.VIEW_OFFSCREEN}


class Viewer:
    """A window that shows the newest array given to it, from a thread of its own.

    `size` is (width, height); by default it comes from the array. `headless` None opens
    a window if there is a display. A window stays until it is closed or the program ends.
    """

    def __init__(
        self,
        title: str = "framepass",
        *,
        size: tuple[int, int] | None = None,
        headless: bool | None = None,
    ) -> None:
        width, height = (0, 0) if size is None else size
        if size is not None and not (width and height):
            raise InvalidError(f"size is {size}, which is empty")
        desc = _abi.ViewDesc(
            target=_TARGETS[None if headless is None else bool(headless)],
            width=_abi.unsigned("width", width),
            height=_abi.unsigned("height", height),
            title=_abi.c_string("title", title),
            # The display thread paces itself, so that one hidden window cannot stall the others.
            flags=_abi.VIEW_NO_VSYNC,
            frames_ahead=2,
        )
        self._display = display()
        self._screen = self._display.open(desc)
        if self.headless:
            weakref.finalize(self, self._display.submit, self._screen.close).atexit = False

    def __enter__(self) -> "Viewer":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def headless(self) -> bool:
        return self._screen.is_headless

    @property
    def closed(self) -> bool:
        return self._screen.closed.is_set()

    @property
    def route(self) -> str | None:
        """How the picture on the screen got there: "shared", "mapped" or "staged"."""
        return self._screen.route

    def _raise_failure(self) -> None:
        self._display.refuse_forked()
        if self._screen.failure:
            raise self._screen.failure

    def show(
        self,
        array: Any,
        *,
        layout: Literal["hwc", "chw"] | None = None,
        value_range: tuple[float, float] | None = None,
        stream: Any = None,
    ) -> bool:
        """Shows an HW, HWC or CHW array, and waits for neither the GPU nor the display.

        `value_range` gives the values that are black and white: by default 0 and 1 for floats,
        and the whole range for unsigned integers. A shape that could be HWC or CHW is HWC
        unless `layout` says otherwise. The array may be changed or dropped at once.

        Returns False, and does nothing, once the viewer is closed.
        """
        self._raise_failure()
        if self.closed:
            return False
        if isinstance(array, list | tuple):
            array = np.asarray(array)
        source, handle = borrow(array, stream)
        levels = levels_for(source.dtype, value_range)
        image = as_image(source, layout, self._screen.max_side)
        return self._screen.mailbox.post(image, levels, handle)

    def screenshot(self) -> NDArray[np.uint8]:
        """Waits until the last array given is drawn, and reads it back as (height, width, 3)."""
        self._raise_failure()
        if self.closed:
            raise ClosedError("the viewer is closed")
        screen, number = self._screen, self._screen.mailbox.posted
        result: Screenshot = Future()
        self._display.submit(lambda: screen.request_screenshot(number, result))
        return np.ascontiguousarray(result.result()[..., :3])

    def wait(self, timeout: float | None = None) -> bool:
        """Waits until the user closes the window. Returns False if the timeout passes first.

        With no window there is nothing to wait for, and it returns True at once.
        """
        self._raise_failure()
        limit = seconds(timeout)
        ended = self.headless or self._screen.closed.wait(limit)
        self._raise_failure()
        return ended

    def close(self) -> None:
        """Closes the window. Safe in a finaliser or a signal handler."""
        if self.closed or self._display.is_inherited:
            return
        self._display.submit(self._screen.close)
        # Either may interrupt the very code that the closing has to wait for.
        if not (self._display.is_this_thread or self._screen.mailbox.is_posting_here):
            self._screen.closed.wait()
