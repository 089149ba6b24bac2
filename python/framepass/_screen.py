"""One viewer's window or offscreen target. Its methods run on the display thread."""

import threading
from concurrent.futures import Future
from contextlib import suppress
from ctypes import c_uint32

import numpy as np
from numpy.typing import NDArray

from . import _abi, _cuda
from ._abi import check
from ._endpoint import describe
from ._errors import ClosedError, Error
from ._feed import Feed, feed_for
from ._mailbox import Mailbox

_SMALLEST_WINDOW_SIDE = 512
_SCREENSHOT_POLL_SECONDS = 0.002
_OFFSCREEN_PERIOD_SECONDS = 0.1

Screenshot = Future[NDArray[np.uint8]]


class Screen:
    def __init__(self, desc: _abi.ViewDesc) -> None:
        self.mailbox = Mailbox()
        self.closed = threading.Event()
        self.failure: Exception | None = None
        self.route: str | None = None
        self._library = _abi.view_library()
        self._view = _abi.address()
        self._check(self._library.fpass_view_open(desc, self._view))
        info = _abi.ViewInfo()
        self._check(self._library.fpass_view_get_info(self._view, info))
        self.is_headless: bool = info.target == _abi.VIEW_OFFSCREEN
        self.max_side: int = describe(info.gl).max_side
        self._gl: int = info.gl
        self._refresh_hz: int = info.refresh_hz or 60
        self._follows_pictures = desc.width == 0
        self._feeds: list[Feed] = []
        self._feed: Feed | None = None  # That of the picture sent last.
        self._sent = self._shown = 0
        self._screenshots: list[tuple[int, Screenshot]] = []

    def _check(self, status: int) -> bool:
        return check(status, self._library.fpass_view_last_error)

    def period(self) -> float:
        """The seconds until the next `step`."""
        if self._screenshots:
            return _SCREENSHOT_POLL_SECONDS
        return _OFFSCREEN_PERIOD_SECONDS if self.is_headless else 1 / self._refresh_hz

    def request_screenshot(self, number: int, result: Screenshot) -> None:
        """Gives `result` the screen once it shows that picture or a newer one."""
        self._screenshots.append((number, result))
        if self.closed.is_set():
            self._refuse_screenshots()

    def step(self) -> None:
        if self.mailbox.has_used_cuda:
            _cuda.spare_graph_captures()
            _cuda.release_finished()
        if self.is_headless and not self._screenshots:
            return  # Nobody would see it.
        self._check(self._library.fpass_view_make_current(self._view))
        wants_close, needs_redraw = self._poll_events()
        if wants_close:
            self.close()
            return
        # Drawing first lets a picture be shown even though each one has another source.
        drew = self._draw_newest(again=needs_redraw)
        self._send_newest()
        drew |= self._draw_newest()
        if drew or needs_redraw:
            self._check(self._library.fpass_view_present(self._view))
        for request in [each for each in self._screenshots if each[0] <= self._shown]:
            request[1].set_result(self._read_pixels())
            self._screenshots.remove(request)

    def _poll_events(self) -> tuple[bool, bool]:
        wants_close = needs_redraw = False
        event = _abi.ViewEvent()
        while self._check(self._library.fpass_view_poll(self._view, event)):
            escape = event.type == _abi.VIEW_EVENT_KEY and event.key == _abi.VIEW_KEY_ESCAPE
            wants_close |= escape or event.type == _abi.VIEW_EVENT_CLOSE
            if event.type == _abi.VIEW_EVENT_REDRAW:
                needs_redraw = True
        return wants_close, needs_redraw

    def _send_newest(self) -> None:
        if not (taken := self.mailbox.take()):
            return
        picture, number = taken
        sent = False
        try:
            if picture.source != "cpu":
                _cuda.spare_graph_captures()
            feed = feed_for(picture, self._feeds, self._gl, self.max_side)
            if sent := feed.send(picture, number):
                self._feed, self._sent = feed, number
        finally:
            self.mailbox.give_back(picture, sent=sent)

    def _draw_newest(self, *, again: bool = False) -> bool:
        if self._feed is None or (self._shown == self._sent and not again):
            return False
        with self._feed.newest() as frame:
            if frame is None or frame.meta.tag < self._shown + (0 if again else 1):
                return False
            self._fit(frame.width, frame.height)
            self._check(self._library.fpass_view_draw(self._view, frame))
            self._shown, self.route = frame.meta.tag, self._feed.route
        return True

    def _fit(self, width: int, height: int) -> None:
        """An offscreen target takes each picture's size, and a window only the first's."""
        if self._follows_pictures:
            zoom = 1 if self.is_headless else max(1, _SMALLEST_WINDOW_SIDE // max(width, height))
            self._check(self._library.fpass_view_resize(self._view, width * zoom, height * zoom))
            self._follows_pictures = self.is_headless

    def _read_pixels(self) -> NDArray[np.uint8]:
        read, width, height = self._library.fpass_view_screenshot, c_uint32(), c_uint32()
        self._check(read(self._view, None, 0, width, height))
        pixels = np.empty((height.value, width.value, 4), np.uint8)
        self._check(read(self._view, pixels.ctypes.data, pixels.nbytes, width, height))
        return pixels

    def _refuse_screenshots(self) -> None:
        while self._screenshots:
            failure = self.failure or ClosedError("the viewer is closed")
            self._screenshots.pop()[1].set_exception(failure)

    def close(self, failure: Exception | None = None) -> None:
        if self.closed.is_set():
            return
        self.failure = failure
        if self.mailbox.has_used_cuda:
            _cuda.spare_graph_captures()
        with suppress(Error):  # After a fault, device memory goes with the process.
            self.mailbox.close()
        self._library.fpass_view_make_current(self._view)
        self._feed, self._feeds = None, []
        self._library.fpass_view_destroy(self._view)
        self.closed.set()
        self._refuse_screenshots()
