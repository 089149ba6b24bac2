"""Fits the caller's arrays to a channel's format, for `send` and `receive`."""

import math
from dataclasses import replace

import numpy as np

from . import _abi, _cuda
from ._errors import InvalidError
from ._records import Format
from ._strided import Strided, compact_strides, from_numpy, image_readings

_OPAQUE = {"uint8": 255, "uint16": 65535, "float16": 1.0, "float32": 1.0}


def fit_image(
    array: Strided, form: Format, size: tuple[int, int] | None, layout: str | None
) -> Strided:
    """The array in HWC order.

    A source has the channel's (height, width) as its `size`, and may lack alpha. A target is
    measured by the library, against a frame that may be from before a resize.
    """
    if len(form.channels) > 1:
        raise InvalidError(f"{form.name} has several planes; use write() or read(), and planes")
    if array.dtype != form.dtype:
        raise InvalidError(f"the array is {array.dtype}, and {form.name} needs {form.dtype}")
    channels = form.channels[0]
    for image in image_readings(array, layout):
        if size is None:
            fits = image.shape[2] == channels and 0 not in image.shape
        else:
            fits = image.shape[:2] == size and image.shape[2] in (channels, min(channels, 3))
        if fits:
            return image
    frames = f"{size[1]}x{size[0]} {form.name}" if size else form.name
    raise InvalidError(f"shape {array.shape} does not fit the channel's frames of {frames}")


def is_packed(image: Strided, form: Format) -> bool:
    return image.shape[2] == form.channels[0] and image.pitch() is not None


def pack_on_host(image: Strided, form: Format) -> Strided:
    height, width, channels = image.shape
    source, packed = image.as_numpy(), np.empty((height, width, form.channels[0]), form.dtype)
    for channel in range(channels):  # Several times faster than one assignment.
        packed[..., channel] = source[..., channel]
    packed[..., channels:] = _OPAQUE[form.dtype]
    return from_numpy(packed)


def pack_into_frame(image: Strided, form: Format, frame: _abi.Frame, stream: int) -> None:
    if (frame.format, frame.height, frame.width) != (form.code, *image.shape[:2]):
        raise InvalidError("another thread resized the channel, and the array no longer fits")
    opaque = np.array(_OPAQUE[form.dtype], form.dtype).view(f"u{image.itemsize}")
    job = _cuda.job_for(
        image,
        target=frame.plane[0].data,
        pitch=frame.plane[0].pitch,
        kind=image.itemsize,
        target_channels=form.channels[0],
        fill=int(opaque),
    )
    _cuda.device(image.device or 0).launch("gather", job, stream)


def as_bytes(array: Strided, *, may_copy: bool) -> Strided:
    """The array as one run of bytes, for a buffer."""
    count = math.prod(array.shape) * array.itemsize
    if count == 0:  # An empty array may have any strides, and no address.
        array = from_numpy(np.empty(0, np.uint8))
    wanted = compact_strides(array.shape, array.itemsize)
    if any(n > 1 and a != b for n, a, b in zip(array.shape, array.strides, wanted, strict=True)):
        if not may_copy or array.device is not None:
            raise InvalidError(f"the strides {array.strides} are not contiguous, as a buffer needs")
        raw = replace(array, dtype=f"V{array.itemsize}")
        array = from_numpy(np.ascontiguousarray(raw.as_numpy()))
    return replace(array, shape=(count,), strides=(1,), dtype="uint8", itemsize=1)


def describe(array: Strided, form: Format) -> _abi.Memory:
    """Of packed rows in HWC order, or of a run of bytes."""
    memory = _abi.Memory(api=_abi.API_CPU if array.device is None else _abi.API_CUDA)
    memory.expect = form.code + 1  # FPASS_EXPECT: a frame may be older than a change of format.
    memory.plane[0].data = array.pointer
    if len(array.shape) == 1:
        memory.bytes = array.shape[0]
    else:
        memory.height, memory.width = array.shape[:2]
        memory.plane[0].pitch = array.pitch()
    return memory
