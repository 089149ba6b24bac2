"""Kinds of H.264 that broadcasts and camcorders send and x264 cannot make, written uncompressed."""

import re

import pytest
from videos import converted, ffmpeg, numbered

WIDTH, HEIGHT, GOP_FIELDS = 160, 96, 8
INTRA_SLICE, RAW_MACROBLOCK = 7, 25


def golomb(*values):
    return "".join(f"{v + 1:0{2 * (v + 1).bit_length() - 1}b}" for v in values)


def packed(bits):
    size = -(-len(bits) // 8)
    return int(bits.ljust(8 * size, "0"), 2).to_bytes(size, "big")


def unit(header, payload):
    return b"\0\0\0\1" + bytes([header]) + re.sub(b"\0\0(?=[\0-\3])", b"\0\0\3", payload)


def parameter_sets():
    """Main profile at 25 frames a second, with fields allowed and an order count for each."""
    timing = f"100001{1:032b}{50:032b}10000"
    size = golomb(WIDTH // 16 - 1, HEIGHT // 32 - 1)
    sequence = f"{77:08b}{30:016b}{golomb(0, 0, 0, 4, 2)}0{size}0010{timing}1"
    picture = f"{golomb(0, 0)}01{golomb(0, 0, 0)}000{golomb(0, 0, 0)}0001"
    return unit(0x67, packed(sequence)) + unit(0x68, packed(picture))


def coded(field, is_field):
    """The picture that shows this number: one field, or a whole frame that starts with it."""
    gop, order = divmod(field, GOP_FIELDS)
    bits = f"{golomb(0, INTRA_SLICE, 0)}{order // 2:04b}" + (f"1{field % 2}" if is_field else "0")
    bits += ("" if order else golomb(gop)) + f"{order:08b}" + ("" if is_field else golomb(1))
    bits += ("0" if order else "00") + golomb(0)
    row, payload = numbered(field, WIDTH, 16), b""
    for left in [*range(0, WIDTH, 16)] * (HEIGHT // (32 if is_field else 16)):
        payload += packed(bits + golomb(RAW_MACROBLOCK)) + row[:, left : left + 16].tobytes()
        payload, bits = payload + b"\x80" * 128, ""
    start = unit(9, b"\x10") + (b"" if order else parameter_sets())
    return start + unit(0x61 if order else 0x65, payload + b"\x80")


@pytest.mark.parametrize("container", ["ts", "mp4"])
@pytest.mark.parametrize(("fields", "rate"), [(1, 50), (2, 25)], ids=["paff", "segmented-frames"])
def test_pictures_that_may_be_fields_keep_their_own_rate(
    framepass, tmp_path, container, fields, rate
):
    numbers = list(range(0, 40, fields))
    (tmp_path / "in.264").write_bytes(b"".join(coded(n, fields == 1) for n in numbers))
    ffmpeg("-i", tmp_path / "in.264", "-c", "copy", tmp_path / "in.mp4")
    ffmpeg("-i", tmp_path / "in.mp4", "-c", "copy", tmp_path / "in.ts")
    video = converted(framepass, tmp_path / f"in.{container}")
    assert (video.numbers, video.rate) == (numbers, rate)
