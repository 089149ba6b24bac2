"""The few CUDA driver calls that the binding makes itself: events, and two kernels."""

import ctypes
import functools
import threading
import time
from collections import deque
from ctypes import c_char_p, c_float, c_int, c_int64, c_size_t, c_uint, c_uint32, c_uint64
from typing import Any

from ._abi import PACKAGE, address, check, core, declare, members, ref
from ._endpoint import Endpoint
from ._errors import DeviceError, InvalidError, OutOfMemoryError, UnavailableError
from ._strided import Strided

LEGACY_STREAM, PER_THREAD_STREAM = 1, 2
_OUT_OF_MEMORY, _NOT_READY = 2, 600
_EVENT_UNTIMED = 2
_CAPTURE_RELAXED = 2
_POINTER_ORDINAL = 9
_BLOCK_WIDTH, _BLOCK_HEIGHT = 32, 8


class Job(ctypes.Structure):
    """The argument of both kernels in kernels.ptx, which says what the members mean."""

    _fields_ = members(
        source=c_uint64, row=c_int64, column=c_int64, channel=c_int64, target=c_uint64,
        pitch=c_uint64, width=c_uint32, height=c_uint32, channels=c_uint32, kind=c_uint32,
        target_channels=c_uint32, fill=c_uint32, low=c_float, scale=c_float,
    )  # fmt: skip


def job_for(image: Strided, **values: float) -> Job:
    if any(offset % image.itemsize for offset in (image.pointer, *image.strides)):
        raise InvalidError(
            f"the strides {image.strides} or the address are not whole {image.dtype} samples; "
            "make a contiguous copy"
        )
    height, width, channels = image.shape
    values = {"width": width, "height": height, "channels": channels, **values}
    return Job(image.pointer, *image.strides, **values)


@functools.cache
def _driver() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        raise UnavailableError(f"{error}; install NVIDIA's driver") from None
    declare(
        library,
        c_int,
        cuGetErrorName=[c_int, ref(c_char_p)],
        cuPointerGetAttribute=[ref(c_int), c_int, c_uint64],
        cuThreadExchangeStreamCaptureMode=[ref(c_int)],
        cuStreamIsCapturing=[address, ref(c_int)],
        cuStreamWaitEvent=[address, address, c_uint],
        cuEventCreate=[ref(address), c_uint],
        cuEventRecord=[address, address],
        cuEventQuery=[address],
        cuMemAlloc_v2=[ref(c_uint64), c_size_t],
        cuMemFree_v2=[c_uint64],
        cuModuleLoadData=[ref(address), c_char_p],
        cuModuleGetFunction=[ref(address), address, c_char_p],
        cuLaunchKernel=[address, *[c_uint] * 7, address, ref(address), address],
    )
    return library


def _call(name: str, *arguments: Any) -> bool:
    """False for "not ready". A failure is raised."""
    result = getattr(_driver(), name)(*arguments)
    if result in (0, _NOT_READY):
        return bool(result == 0)
    text = c_char_p()
    _driver().cuGetErrorName(result, text)
    failure = OutOfMemoryError if result == _OUT_OF_MEMORY else DeviceError
    raise failure(f"{name} failed with {(text.value or b'an unknown error').decode()} ({result})")


def ordinal_of(pointer: int) -> int:
    ordinal = c_int()
    _call("cuPointerGetAttribute", ordinal, _POINTER_ORDINAL, pointer)
    return ordinal.value


@functools.cache
def spare_graph_captures() -> None:
    """For the display thread, whose calls would otherwise spoil another thread's capture."""
    _call("cuThreadExchangeStreamCaptureMode", c_int(_CAPTURE_RELAXED))


class Device:
    """A device's primary context. Each method makes it current, and then undoes that."""

    def __init__(self, ordinal: int) -> None:
        self._endpoint = Endpoint(f"cuda:{ordinal}")
        self._spare_events: list[address] = []
        self._lock = threading.Lock()
        self._in_use: deque[tuple[address, object]] = deque()
        self._kernels: dict[str, address] = {}

    def __enter__(self) -> None:
        check(core.fpass_cuda_push(self._endpoint))

    def __exit__(self, *_: object) -> None:
        core.fpass_cuda_pop(self._endpoint)

    def refuse_capture(self, stream: int) -> None:
        capturing = c_int()
        with self:
            _call("cuStreamIsCapturing", stream, capturing)
        if capturing.value:
            raise InvalidError("the stream is capturing a CUDA graph; pass frames outside it")

    def mark(self, stream: int) -> address:
        """An event behind the work queued so far. Give it to `recycle` afterwards."""
        with self:
            try:
                event = self._spare_events.pop()
            except IndexError:
                event = address()
                _call("cuEventCreate", event, _EVENT_UNTIMED)
            _call("cuEventRecord", event, stream)
        return event

    def recycle(self, event: address) -> None:
        self._spare_events.append(event)

    def has_passed(self, event: address) -> bool:
        with self:
            return _call("cuEventQuery", event)

    def queue_wait(self, stream: int, event: address) -> None:
        with self:
            _call("cuStreamWaitEvent", stream, event, 0)

    def order(self, earlier: int, later: int) -> None:
        """Makes one stream wait for what another has queued so far."""
        if earlier != later:
            event = self.mark(earlier)
            self.queue_wait(later, event)
            self.recycle(event)

    def allocate(self, size: int) -> int:
        pointer = c_uint64()
        with self:
            _call("cuMemAlloc_v2", pointer, size)
        return pointer.value

    def free(self, pointer: int) -> None:
        with self:
            _call("cuMemFree_v2", pointer)

    def launch(self, kernel: str, job: Job, stream: int) -> None:
        grid = (-(-job.width // _BLOCK_WIDTH), -(-job.height // _BLOCK_HEIGHT), 1)
        block = (_BLOCK_WIDTH, _BLOCK_HEIGHT, 1)
        argument = address(ctypes.addressof(job))
        with self:
            function = (self._kernels or self._load_kernels())[kernel]
            _call("cuLaunchKernel", function, *grid, *block, 0, stream, argument, None)

    def _load_kernels(self) -> dict[str, address]:
        module, kernels = address(), {"gather": address(), "paint": address()}
        _call("cuModuleLoadData", module, (PACKAGE / "kernels.ptx").read_bytes())
        for name, function in kernels.items():
            _call("cuModuleGetFunction", function, module, name.encode())
        self._kernels = kernels
        return kernels

    def keep_until_done(self, owner: object, stream: int) -> None:
        """Keeps memory from its framework's allocator until the stream has got this far."""
        self._in_use.append((self.mark(stream), owner))
        self.release_finished()

    def release_finished(self) -> None:
        finished = []  # Dropped after the lock, since a deleter may run any code.
        with self._lock:
            while self._in_use and self.has_passed(self._in_use[0][0]):
                finished.append(self._in_use.popleft())
                self.recycle(finished[-1][0])

    def wait(self, event: address) -> None:
        """Polls, so that Ctrl-C is heeded."""
        while not self.has_passed(event):
            time.sleep(0.001)


_devices: dict[int, Device] = {}


def device(ordinal: int) -> Device:
    """A device lasts as long as the process, and with it the arrays that its copies still read."""
    return _devices.get(ordinal) or _devices.setdefault(ordinal, Device(ordinal))


def release_finished() -> None:
    for each in list(_devices.values()):
        each.release_finished()
