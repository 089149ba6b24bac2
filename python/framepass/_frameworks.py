"""Arrays and streams as each framework holds them. Imports none of the frameworks."""

import sys
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _cuda, _dlpack
from ._abi import unsigned
from ._cuda import LEGACY_STREAM
from ._errors import InvalidError
from ._strided import Strided, compact_strides, from_numpy


def stream_handle(stream: Any) -> int:
    """Of an integer, or a stream of PyTorch, CuPy or the __cuda_stream__ protocol."""
    if hasattr(stream, "cuda_stream"):
        stream = stream.cuda_stream
    elif hasattr(stream, "ptr"):
        stream = stream.ptr
    elif hasattr(stream, "__cuda_stream__"):
        stream = stream.__cuda_stream__()[1]
    return unsigned("stream", stream, 64) or LEGACY_STREAM


def stream_owner(handle: int) -> object:
    """What keeps a consumer's stream alive. CuPy destroys one when its `with` block ends."""
    cupy = sys.modules.get("cupy")
    return cupy.cuda.get_current_stream() if cupy and handle > _cuda.PER_THREAD_STREAM else None


def _is(array: object, module: str, name: str) -> bool:
    return isinstance(array, getattr(sys.modules.get(module), name, ()))


def borrow(array: Any, stream: Any, *, to_write: bool = False) -> tuple[Strided, int]:
    """Describes an array's memory, and gives the stream on which it may be used.

    That is `stream` if given, else the framework's current one, so that whatever the
    program queues next comes after the copy.
    """
    chosen = None if stream is None else stream_handle(stream)
    if isinstance(array, np.ndarray):
        return from_numpy(array), LEGACY_STREAM
    if _is(array, "torch", "Tensor"):
        return _borrow_torch(array, chosen)
    if _is(array, "cupy", "ndarray"):
        with array.device:
            chosen = chosen or stream_handle(sys.modules["cupy"].cuda.get_current_stream())
            return _dlpack.borrow(array, chosen), chosen
    if _is(array, "jax", "Array"):
        if to_write:
            raise InvalidError("JAX arrays cannot be written; use read() and from_dlpack")
        if not hasattr(array, "__dlpack_device__"):
            raise InvalidError(
                "a traced JAX array has no values; pass it outside jit, grad or vmap"
            )
        if array.__dlpack_device__()[0] == _dlpack.CUDA:
            # JAX may not donate a buffer that is lent out, and a training step does donate.
            array = array.copy()
    if hasattr(array, "__dlpack__"):
        return _borrow_dlpack(array, chosen or LEGACY_STREAM)
    if hasattr(array, "__cuda_array_interface__"):
        return _borrow_cuda_interface(array, chosen)
    return from_numpy(_as_numpy(array, to_write)), LEGACY_STREAM


def _as_numpy(array: Any, to_write: bool) -> NDArray[Any]:
    """Only of what has a dtype of its own: numpy would guess one for a list, a number or text."""
    with suppress(TypeError):
        return np.asarray(memoryview(array))
    if not to_write and (hasattr(array, "__array__") or hasattr(array, "__array_interface__")):
        return np.asarray(array)
    wanted = "an array that can be written" if to_write else "an array"
    raise InvalidError(f"a {type(array).__name__} is not {wanted}")


def _borrow_torch(tensor: Any, chosen: int | None) -> tuple[Strided, int]:
    tensor = tensor.detach().resolve_neg()
    if not tensor.is_cuda:
        return _borrow_dlpack(tensor, LEGACY_STREAM)
    cuda = sys.modules["torch"].cuda
    with cuda.device(tensor.device):
        chosen = chosen or stream_handle(cuda.current_stream())
        return _dlpack.borrow(tensor, chosen), chosen


def _borrow_dlpack(array: Any, stream: int) -> tuple[Strided, int]:
    kind = array.__dlpack_device__()[0]
    if kind in (_dlpack.CPU, _dlpack.CUDA_HOST):
        return _dlpack.borrow(array, None), stream
    if kind in (_dlpack.CUDA, _dlpack.CUDA_MANAGED):
        return _dlpack.borrow(array, stream), stream
    raise InvalidError(f"the array is on DLPack device type {kind}; move it to CUDA or the CPU")


def _borrow_cuda_interface(array: Any, chosen: int | None) -> tuple[Strided, int]:
    interface = array.__cuda_array_interface__
    dtype, shape = np.dtype(interface["typestr"]), tuple(interface["shape"])
    if interface.get("mask") is not None or not dtype.isnative:
        raise InvalidError("the array has a mask, or is not in this machine's byte order")
    pointer, read_only = interface["data"]
    memory = Strided(
        pointer=pointer,
        shape=shape,
        strides=tuple(interface.get("strides") or compact_strides(shape, dtype.itemsize)),
        dtype=dtype.name,
        itemsize=dtype.itemsize,
        device=_cuda.ordinal_of(pointer) if pointer else 0,
        writable=not read_only,
        owner=array,
    )
    producer = interface.get("stream")
    if chosen and producer:
        _cuda.device(memory.device or 0).order(producer, chosen)
    return memory, chosen or producer or LEGACY_STREAM
