"""Carries the newest picture from `Viewer.show` to the display thread.

A channel alone would not do. A training loop runs ahead of its GPU until every slot is
taken, and `show` could then only wait or lose the picture. Here a newer picture replaces the
one that waits, and the display thread sends it on when the channel has room.
"""

import threading

import numpy as np

from . import _abi, _cuda
from ._picture import Levels, paint_job, paint_on_host
from ._strided import Strided


class HostPicture:
    """A private copy of the samples, which are converted only if they get shown."""

    source = "cpu"

    def __init__(self, image: Strided, levels: Levels) -> None:
        self.height, self.width = image.shape[:2]
        self._samples = np.array(image.as_numpy())
        self._dtype, self._levels = image.dtype, levels

    def copy_into(self, frame: _abi.Frame) -> None:
        plane, shape = frame.plane[0], (self.height, self.width, 4)
        pixels = Strided(plane.data, shape, (plane.pitch, 4, 1), "uint8", 1, None, True, None)
        paint_on_host(self._samples, self._dtype, self._levels, pixels.as_numpy())


class DevicePicture:
    """RGBA8 in device memory, used again and again. Each use waits, on the GPU, for the last."""

    def __init__(self, ordinal: int) -> None:
        self.source = f"cuda:{ordinal}"
        self.height = self.width = 0
        self._device = _cuda.device(ordinal)
        self._last_use: _abi.address | None = None
        self._capacity = 0
        # A free would wait for the whole device, so outgrown memory stays until the end.
        self._allocations: list[int] = []

    def paint(self, image: Strided, levels: Levels, stream: int) -> None:
        height, width, _ = image.shape
        self._device.refuse_capture(stream)
        job = paint_job(image, levels, self._reserve(height * width * 4))
        self._begin_use(stream)
        try:
            self._device.launch("paint", job, stream)
            self.height, self.width = height, width
        finally:
            self._end_use(stream)
            self._device.keep_until_done(image.owner, stream)

    def _reserve(self, size: int) -> int:
        if size > self._capacity:
            capacity = max(size, 2 * self._capacity)
            self._allocations.append(self._device.allocate(capacity))
            self._capacity = capacity
        return self._allocations[-1]

    def _begin_use(self, stream: int) -> None:
        if self._last_use:
            self._device.queue_wait(stream, self._last_use)

    def _end_use(self, stream: int) -> None:
        previous, self._last_use = self._last_use, self._device.mark(stream)
        if previous:
            self._device.recycle(previous)

    def copy_into(self, frame: _abi.Frame) -> None:
        plane, stream = frame.plane[0], frame.queue.handle
        job = _cuda.Job(
            source=self._allocations[-1], row=self.width * 4, column=4, target=plane.data,
            pitch=plane.pitch, width=self.width, height=self.height,
            channels=1, target_channels=1, kind=4,
        )  # fmt: skip
        self._begin_use(stream)
        self._device.launch("gather", job, stream)
        self._end_use(stream)

    def free(self) -> None:
        if self._last_use:
            self._device.wait(self._last_use)
            self._device.recycle(self._last_use)
        while self._allocations:
            self._device.free(self._allocations.pop())
        self._device.release_finished()


Picture = HostPicture | DevicePicture


class Mailbox:
    def __init__(self) -> None:
        self.posted = 0  # The number of the newest picture.
        self.has_used_cuda = False
        self._lock = threading.Lock()
        self._posting_threads: set[int] = set()
        self._is_open = True
        self._waiting: Picture | None = None
        self._spares: list[DevicePicture] = []

    @property
    def is_posting_here(self) -> bool:
        return threading.get_ident() in self._posting_threads

    def post(self, image: Strided, levels: Levels, stream: int) -> bool:
        """False if the mailbox is closed."""
        copy = HostPicture(image, levels) if image.device is None else None
        try:
            self._posting_threads.add(threading.get_ident())
            with self._lock:
                if not self._is_open:
                    return False
                picture = copy or self._paint(image, levels, stream)
                if isinstance(self._waiting, DevicePicture):
                    self._spares.append(self._waiting)
                self._waiting = picture
                self.posted += 1
        finally:
            self._posting_threads.discard(threading.get_ident())
        return True

    def _paint(self, image: Strided, levels: Levels, stream: int) -> DevicePicture:
        """Paints a spare, so that a failure leaves the waiting picture as it was."""
        self.has_used_cuda = True
        picture = next(
            (each for each in self._spares if each.source == f"cuda:{image.device}"), None
        )
        if picture is None:
            picture = DevicePicture(image.device or 0)
            self._spares.append(picture)
        picture.paint(image, levels, stream)
        self._spares.remove(picture)
        return picture

    def take(self) -> tuple[Picture, int] | None:
        """The waiting picture and its number. It is the taker's until `give_back`."""
        with self._lock:
            picture, self._waiting = self._waiting, None
            return (picture, self.posted) if picture else None

    def give_back(self, picture: Picture, *, sent: bool) -> None:
        with self._lock:
            if not sent and self._waiting is None:
                self._waiting = picture
            elif isinstance(picture, DevicePicture):
                self._spares.append(picture)

    def close(self) -> None:
        with self._lock:
            self._is_open = False
            pictures = [self._waiting, *self._spares]
            self._waiting, self._spares = None, []
        for picture in pictures:
            if isinstance(picture, DevicePicture):
                picture.free()
