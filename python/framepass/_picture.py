"""How the viewer reads an array as a picture, and turns it into RGBA8."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _cuda
from ._errors import InvalidError, LimitError
from ._strided import Strided, image_readings

# The value that is white by default. The order is that of `kind` in kernels.ptx.
KINDS = {
    "bool": 1, "uint8": 255, "uint16": 65535,
    "float16": 1, "bfloat16": 1, "float32": 1, "float64": 1,
    "int8": None, "int16": None, "int32": None, "int64": None,
}  # fmt: skip

_FLOAT32_MAX = float(np.finfo(np.float32).max)


@dataclass(frozen=True)
class Levels:
    """A sample shows as (sample - low) * scale, from 0 to 255."""

    low: float
    scale: float


def levels_for(dtype: str, value_range: tuple[float, float] | None) -> Levels:
    if dtype not in KINDS:
        raise InvalidError(f"an array of {dtype} cannot be shown; use one of {', '.join(KINDS)}")
    if value_range is None:
        white = KINDS[dtype]
        if white is None:
            raise InvalidError(f"{dtype} has no usual range; give value_range=(black, white)")
        value_range = (0, white)
    low, high = map(float, value_range)
    scale = 255 / (high - low) if high != low else 0.0
    if not (math.isfinite(high) and abs(low) <= _FLOAT32_MAX and abs(scale) <= _FLOAT32_MAX):
        raise InvalidError(f"value_range is {value_range}, which float32 cannot span")
    return Levels(low, scale)


def as_image(array: Strided, layout: str | None, max_side: int) -> Strided:
    """The array in HWC order. Channels last wins a tie, and two channels come last of all."""
    readings = [each for each in image_readings(array, layout) if 1 <= each.shape[2] <= 4]
    if 0 in array.shape:
        raise InvalidError(f"shape {array.shape} is empty")
    if not readings:
        raise InvalidError(f"shape {array.shape} has no axis of 1 to 4 channels where one belongs")
    image = min(readings, key=lambda each: each.shape[2] == 2)
    height, width, _ = image.shape
    if max(width, height) > max_side:
        raise LimitError(f"{width}x{height} is past the limit of {max_side} pixels a side")
    return image


def paint_job(image: Strided, levels: Levels, target: int) -> _cuda.Job:
    return _cuda.job_for(
        image,
        target=target,
        pitch=image.shape[1] * 4,
        channels=min(image.shape[2], 3),
        kind=list(KINDS).index(image.dtype),
        low=levels.low,
        scale=levels.scale,
    )


def paint_on_host(image: NDArray[Any], dtype: str, levels: Levels, pixels: NDArray[Any]) -> None:
    """The twin of the `paint` kernel."""
    channels = image.shape[2]
    pixels[..., 3] = 255
    for channel in range(min(channels, 3)):
        pixels[..., channel] = _to_levels(image[..., channel], dtype, levels)
    if channels == 1:
        pixels[..., 1] = pixels[..., 2] = pixels[..., 0]
    elif channels == 2:
        pixels[..., 2] = 0


def _to_levels(samples: NDArray[Any], dtype: str, levels: Levels) -> NDArray[Any]:
    if dtype == "uint8" and levels == Levels(0, 1):
        return samples
    if dtype == "bfloat16":
        samples = (samples.astype(np.uint32) << 16).view(np.float32)
    with np.errstate(all="ignore"):
        values = samples.astype(np.float32)
        values -= np.float32(levels.low)
        values *= np.float32(levels.scale)
        values[~(values > 0)] = 0  # NaN too.
        np.rint(np.minimum(values, 255, out=values), out=values)
    return values
