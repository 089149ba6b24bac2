"""Channels between numpy and a real GL context."""

import ctypes
import select
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import FORMATS, VIEWS, AlteredDlpack, OnlyDlpack, assert_same, noise

import framepass
from framepass import Channel, Meta


def small(**options):
    return Channel("cpu", "cpu", **{"width": 6, "height": 5, **options})


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_reaches_gl_and_comes_back(gl, format):
    channels, dtype, _ = FORMATS[format]
    image = noise(23, 37, channels, dtype=dtype)
    size = {"width": 37, "height": 23, "format": format}
    with Channel("cpu", "gl", **size) as there, Channel("gl", "cpu", **size) as back:
        with there.write() as frame:
            np.asarray(frame)[...] = image.reshape(frame.shape)
        gl.give(back, gl.take(there))
        with back.read(timeout=20) as frame:
            assert_same(np.from_dlpack(frame), image if channels > 1 else image[..., 0])


@pytest.mark.parametrize("wrap", [np.asarray, OnlyDlpack])
@pytest.mark.parametrize("view", VIEWS)
def test_send_gives_the_logical_image(gl, view, wrap):
    image = VIEWS[view](np, noise(23, 37, 4, dtype="float32"))
    height, width, _ = image.shape
    with Channel("cpu", "gl", width=width, height=height, format="rgba32f") as channel:
        channel.send(wrap(image))
        assert_same(gl.take(channel), image)


def test_send_takes_chw_a_batch_of_one_and_rgb_without_alpha():
    image, out = noise(5, 6, 3, dtype="float16"), np.empty((5, 6, 4), "float16")
    channel = small(format="rgba16f")
    for array in (image, image.transpose(2, 0, 1), image[None], OnlyDlpack(image, legacy=True)):
        channel.send(array)
        channel.receive(out)
        assert_same(out, np.dstack([image, np.ones((5, 6), "float16")]))


def test_a_shape_that_fits_both_ways_is_hwc_unless_told():
    cube, out = noise(4, 4, 4), np.empty((4, 4, 4), "uint8")
    channel = small(width=4, height=4)
    for layout, expected in ((None, cube), ("chw", cube.transpose(1, 2, 0))):
        channel.send(cube, layout=layout)
        channel.receive(out)
        assert_same(out, expected)


def test_the_other_byte_order_is_converted():
    image, out = noise(5, 6, dtype="uint16"), np.empty((5, 6), "uint16")
    channel = small(format="r16")
    channel.send(image.astype(image.dtype.newbyteorder()))
    channel.receive(out)
    assert_same(out, image)


def test_receive_fills_a_crop_and_nothing_around_it():
    image, canvas, channel = noise(5, 6, 4), np.zeros((9, 12, 4), "uint8"), small()
    channel.send(image, meta=Meta(tag=2**63, timestamp_ns=-5))
    frame = channel.receive(canvas[2:7, 3:9])
    assert_same(canvas, np.pad(image, [(2, 2), (3, 3), (0, 0)]))
    assert (frame.sequence, frame.meta) == (1, Meta(tag=2**63, timestamp_ns=-5))


def test_own_textures_are_sent_and_received(gl):
    image, out = noise(5, 6, 4), np.empty((5, 6, 4), "uint8")
    texture = gl.context.texture((6, 5), 4)
    with Channel("cpu", "gl", width=6, height=5) as channel:
        channel.send(image)
        channel.receive_texture(texture.glo, timeout=20)
    assert texture.read() == image.tobytes()
    with Channel("gl", "cpu", width=6, height=5) as channel:
        channel.send_texture(texture.glo)
        channel.receive(out, timeout=20)
    assert_same(out, image)


def test_planes_have_their_own_shapes():
    luma, chroma = noise(5, 7), noise(3, 4, 2)
    channel = small(width=7, format="nv12")
    with channel.write() as frame:
        for plane, samples in zip(frame.planes, (luma, chroma), strict=True):
            np.asarray(plane)[...] = samples
    with channel.read() as frame:
        assert_same(np.asarray(frame.planes[0]), luma)
        assert_same(np.asarray(frame.planes[1]), chroma)


def test_buffers_carry_the_bytes_used(gl):
    points = noise(10, 3, dtype="float32")
    with Channel("cpu", "gl", nbytes=1000) as channel:
        channel.send(points[::-1])
        with channel.read(timeout=20) as frame:
            assert gl.buffer_bytes(frame.buffer, frame.bytes_used) == points[::-1].tobytes()
        with channel.write() as frame:
            np.asarray(frame)[:3] = list(b"abc")
            frame.bytes_used = 3
            with pytest.raises(framepass.InvalidError, match="capacity"):
                frame.bytes_used = 1001
        with channel.read(timeout=20) as frame:
            assert gl.buffer_bytes(frame.buffer, frame.bytes_used) == b"abc"
        channel.resize(nbytes=4000)
        assert channel.nbytes == 4000


def test_a_buffer_takes_and_fills_whatever_holds_bytes():
    channel = Channel("cpu", "cpu", nbytes=16)
    for source, expected in (
        (b"a\0\0", b"a\0\0"),
        (b"", b""),
        (np.empty((0, 3), "float32"), b""),
        (memoryview(b"abcd")[::2], b"ac"),
        ((ctypes.c_uint16 * 1)(0x6161), b"aa"),
        (np.array([1], np.dtype("uint16").newbyteorder()), np.uint16(1).tobytes()),
    ):
        out = bytearray(b"." * 16)
        channel.send(source)
        assert channel.receive(out).bytes_used == len(expected)
        assert out == expected.ljust(16, b".")


def test_a_buffer_refuses_what_has_no_bytes_of_its_own():
    channel, record = Channel("cpu", "cpu", nbytes=64), np.zeros(2, [("name", object)])
    for source in ("abc", [1, 2], 5, None, np.zeros(2, object), record):
        with pytest.raises(framepass.InvalidError, match=r"not an array|objects"):
            channel.send(source)
    channel.send(b"abc")
    for out, words in ((record, "objects"), (b"....", "read-only"), (bytearray(), "fit")):
        with pytest.raises(framepass.InvalidError, match=words):
            channel.receive(out)
    assert (channel.counters.written, channel.counters.read) == (1, 0)


def test_dlpack_samples_are_measured_by_bits_and_lanes():
    channel, out = Channel("cpu", "cpu", nbytes=8), bytearray(8)
    samples = np.frombuffer(bytearray(b"abcd"), "uint16")
    channel.send(AlteredDlpack(samples, bits=8, lanes=2))
    assert out[: channel.receive(out).bytes_used] == b"abcd"
    with pytest.raises(framepass.InvalidError, match="whole bytes"):
        channel.send(AlteredDlpack(samples, bits=4))


def test_receive_refuses_a_copy_that_the_producer_made():
    with pytest.raises(framepass.InvalidError, match="read-only"):
        small().receive(AlteredDlpack(noise(5, 6, 4), flags=2), timeout=0)


@pytest.mark.parametrize("odd", [{"typestr": np.dtype("u2").newbyteorder().str}, {"mask": 1}])
def test_a_cuda_array_that_would_be_misread_is_refused(odd):
    interface = {"version": 3, "shape": (5, 6), "typestr": "u2", "data": (256, False), **odd}
    with pytest.raises(framepass.InvalidError, match="mask, or is not in"):
        small(format="r16").send(SimpleNamespace(__cuda_array_interface__=interface))


def test_resize_goes_between_images_and_buffers():
    channel = small(format="r8")
    for options, expected in (
        ({"width": 2, "height": 3}, ("r8", 2, 0)),
        ({"nbytes": 9, "format": "buffer"}, ("buffer", 0, 9)),
        ({"width": 4, "height": 3}, ("rgba8", 4, 0)),
    ):
        channel.resize(**options)
        assert (channel.format, channel.width, channel.nbytes) == expected


def test_an_exception_cancels_a_write_and_ends_a_read():
    channel = small(slots=2)
    for _ in range(3):
        with pytest.raises(KeyError), channel.write(timeout=0):
            raise KeyError
    assert (channel.counters.cancelled, channel.counters.written) == (3, 0)
    for _ in range(3):
        channel.send(noise(5, 6, 4), timeout=5)
        with pytest.raises(KeyError), channel.read(timeout=5):
            raise KeyError


def test_bad_meta_cancels_the_write():
    channel = small()
    with pytest.raises(framepass.InvalidError, match=r"meta\.tag"), channel.write() as frame:
        frame.meta.tag = -1
    with pytest.raises(AttributeError, match="tag"), channel.write() as frame:
        frame.tag = 1
    with pytest.raises(TypeError, match="Meta, not dict"):
        channel.send(noise(5, 6, 4), meta={})
    assert (channel.counters.cancelled, channel.counters.written) == (2, 0)


def test_a_worker_thread_feeds_gl_in_order_until_it_closes(gl):
    def produce():
        for number in range(100):
            channel.send(np.full((5, 6, 4), number, "uint8"))
        channel.close()

    seen = []
    with ThreadPoolExecutor() as pool, Channel("cpu", "gl", width=6, height=5) as channel:
        pool.submit(produce)
        with pytest.raises(framepass.ClosedError):
            while True:
                seen += np.unique(gl.take(channel)).tolist()
    assert seen == list(range(100))


def test_gl_calls_from_another_thread_are_refused(gl):
    with Channel("cpu", "gl", width=6, height=5) as channel, ThreadPoolExecutor() as pool:
        channel.send(noise(5, 6, 4))
        assert isinstance(pool.submit(gl.take, channel).exception(), framepass.ContextError)
        assert_same(gl.take(channel), noise(5, 6, 4))
        assert channel.route == "staged"
        assert set(channel.why_not) <= {"shared", "mapped"}


def test_the_descriptor_says_when_a_frame_waits():
    channel = small()
    assert select.select([channel], [], [], 0)[0] == []
    channel.send(noise(5, 6, 4))
    assert select.select([channel], [], [], 20)[0] == [channel]


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"width": -1}, framepass.InvalidError, "negative"),
        ({"width": 0}, framepass.InvalidError, "."),
        ({"width": 16385}, framepass.LimitError, "16384"),
        ({"width": 2**32 + 6}, framepass.LimitError, "too large"),
        ({"width": 6.5}, TypeError, "integer"),
        ({"slots": 65}, framepass.LimitError, "64"),
        ({"slots": 0}, framepass.InvalidError, "slots"),
        ({"nbytes": 8}, framepass.InvalidError, "or nbytes"),
        ({"format": "buffer"}, framepass.InvalidError, "needs nbytes"),
        ({"format": ""}, framepass.InvalidError, "rgba8"),
        ({"route": 1}, TypeError, "route must be a str"),
        ({"format": "rgba"}, framepass.InvalidError, "rgba8"),
        ({"mode": "newest"}, framepass.InvalidError, "latest"),
        ({"route": "staged\0x"}, framepass.InvalidError, "NUL"),
        ({"route": "direct"}, framepass.InvalidError, "direct"),
    ],
)
def test_bad_descriptions_name_the_cause(options, error, words):
    with pytest.raises(error, match=words):
        small(**options)


def test_bad_endpoints_name_the_cause():
    with pytest.raises(framepass.InvalidError, match="cuda:N"):
        Channel("gpu", "cpu", width=1, height=1)
    with pytest.raises((framepass.UnavailableError, framepass.InvalidError)):
        Channel("cuda:999", "cpu", width=1, height=1)


def test_arrays_that_do_not_fit_change_nothing():
    channel, image = small(), noise(5, 6, 4)
    channel.send(image)
    for array, words in ((noise(6, 5, 4), "6x5 rgba8"), (image / 255, "float64"), ("no", "str")):
        with pytest.raises(framepass.InvalidError, match=words):
            channel.send(array)
    out = np.empty_like(image)
    for array, words in (
        (out[:, ::-1], "strides"),
        (np.broadcast_to(out, out.shape), "read-only"),
        (out[:4], "."),
        (out[:0], "shape"),
        (out.tolist(), "list"),
    ):
        with pytest.raises(framepass.InvalidError, match=words):
            channel.receive(array)
    with pytest.raises(framepass.InvalidError, match="planes"):
        small(format="nv12").send(noise(5, 6))
    channel.receive(out, timeout=0)
    assert_same(out, image)
    assert channel.counters.written == 1


def test_each_side_offers_only_what_it_has(gl):
    with Channel("cpu", "gl", width=6, height=5) as channel:
        with channel.write() as frame:
            for name in ("texture", "buffer", "stream"):
                with pytest.raises(framepass.InvalidError, match=name):
                    getattr(frame, name)
        with channel.read(timeout=20) as frame, pytest.raises(ValueError, match="texture"):
            np.asarray(frame)
