"""Makes small videos whose every picture shows its own number, and reads them back."""

import functools
import json
import shutil
import subprocess
import wave
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pytest
from PIL import Image

BITS = 10
DARK, LIGHT = 40, 200
MPEG2 = ("-c:v", "mpeg2video", "-q:v", "2", "-g", "6", "-bf", "2")
MPEG2_FIELDS = (*MPEG2, "-flags", "+ilme+ildct")


@functools.cache
def ffmpeg_parts():
    if not shutil.which("ffmpeg"):
        return set()
    parts = set()
    for kind in ("filter", "encoder", "muxer", "decoder"):
        command = ["ffmpeg", "-v", "0", f"-{kind}s"]
        listed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        names = [words[1] for words in map(str.split, listed.splitlines()) if len(words) > 1]
        parts.update(names, (f"{name} {kind}" for name in names))
    return parts


def need(*parts):
    """A part is a name, or a name and its kind, such as "mjpeg encoder"."""
    if missing := set(parts) - ffmpeg_parts():
        pytest.skip(f"needs an ffmpeg with {', '.join(sorted(missing))}")


def ffmpeg(*args, **options):
    need("rawvideo")
    words = ["ffmpeg", "-nostdin", "-v", "error", "-y", *map(str, args)]
    result = subprocess.run(words, capture_output=True, check=False, timeout=120, **options)
    assert result.returncode == 0, result.stderr.decode(errors="replace")
    return result.stdout


def probe(path, entries, streams="v:0"):
    """Gives ffprobe's list for "stream=...", "frame=..." or "packet=..."."""
    words = ["ffprobe", "-v", "quiet", "-select_streams", streams, "-show_entries", entries]
    text = subprocess.check_output([*words, "-of", "json", f"file:{path}"])
    return json.loads(text).get(entries.split("=")[0] + "s", [])


def expected_count(path):
    """One picture for each field of the interlaced frames that FFmpeg decodes, else one each."""
    frames = probe(path, "frame=interlaced_frame")
    return sum(1 + frame["interlaced_frame"] for frame in frames)


def numbered(number, width, height):
    """Luma with the number as upright bars, in Gray code: a bar that changed with every field
    would be the same as still stripes."""
    bits = ((number ^ number >> 1) >> (np.arange(width) * BITS // width)) & 1
    return np.tile(np.where(bits, LIGHT, DARK).astype(np.uint8), (height, 1))


def number_of(luma):
    """The number in 8-bit luma, or None if its rows disagree, as when two fields are woven."""
    height, width = luma.shape
    columns = (np.arange(BITS) * 2 + 1) * width // (2 * BITS)
    lit = luma[height // 4 : height * 3 // 4, columns] > (DARK + LIGHT) / 2
    bits = np.bitwise_xor.accumulate(lit[0, ::-1])[::-1]
    return int(bits @ (1 << np.arange(BITS))) if (lit == lit[0]).all() else None


def weave(first, second, order):
    frame = first.copy()
    late = 1 if order == "t" else 0
    frame[late::2] = second[late::2]
    return frame


def y4m_bytes(frames, order="p", rate="25:1", tags="A1:1 C420mpeg2"):
    """Takes a list of planes for each frame."""
    height, width = frames[0][0].shape
    header = f"YUV4MPEG2 W{width} H{height} F{rate} I{order} {tags}\n".encode()
    return header + b"".join(b"FRAME\n" + b"".join(p.tobytes() for p in f) for f in frames)


def write_numbered(path, count, order="t", size=(160, 96), start=0, woven=None, **header):
    """Writes `count` pictures as y4m. `woven` is their true field order, if the header lies."""
    width, height = size
    pictures = [numbered(start + n, width, height) for n in range(count)]
    if (woven or order) != "p":
        pairs = zip(pictures[0::2], pictures[1::2], strict=True)
        pictures = [weave(*pair, woven or order) for pair in pairs]
    grey = np.full(((height + 1) // 2, (width + 1) // 2), 128, np.uint8)
    path.write_bytes(y4m_bytes([[luma, grey, grey] for luma in pictures], order, **header))
    return path


def write_mpeg2(path, count, order="t", *extra, **options):
    """`extra` goes to ffmpeg after the first input."""
    raw = write_numbered(path.with_suffix(".y4m"), count, order, **options)
    ffmpeg("-i", raw, *extra, *(MPEG2 if order == "p" else MPEG2_FIELDS), path)
    raw.unlink()
    return path


def write_wav(path, seconds, beeps, rate=48000):
    """Silence, with a tone of 40 ms at each of the times."""
    samples = np.zeros(round(seconds * rate))
    for time in beeps:
        samples[round(time * rate) :][: rate // 25] = np.sin(np.arange(rate // 25) * 0.2)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes((samples * 16000).astype("<i2").tobytes())
    return path


def onsets(samples, rate=48000):
    """When the tones start, in seconds."""
    loud = np.flatnonzero(np.abs(samples) > 0.15)
    return list(loud[np.diff(loud, prepend=-rate) > rate // 10] / rate)


def beeps_of(path, track=0, seek=()):
    """When a file's tones start, in seconds after its first picture."""
    aligned = "aresample=48000:async=1:min_hard_comp=0.01:first_pts=0"
    raw = ffmpeg(*seek, "-copyts", "-i", path, "-map", f"0:a:{track}", "-af", aligned, "-ac", 1,
                 "-f", "f32le", "-")  # fmt: skip
    start = float(probe(path, "stream=start_time")[0]["start_time"])
    return [time - start for time in onsets(np.frombuffer(raw, "<f4"))]


@dataclass
class Video:
    tags: dict
    frames: list

    @property
    def size(self):
        return int(self.tags["W"]), int(self.tags["H"])

    @property
    def rate(self):
        return Fraction(*map(int, self.tags["F"].split(":")))

    @property
    def numbers(self):
        return [number_of(frame[0]) for frame in self.frames]


def read_y4m(data):
    header, _, _ = data[:512].partition(b"\n")
    words = header.decode().split()
    assert words[0] == "YUV4MPEG2"
    tags = dict(w.split("=") if "=" in w else (w[0], w[1:]) for w in words[1:])
    width, height, kind = int(tags["W"]), int(tags["H"]), tags.get("C", "420")
    sample = np.dtype("<u2" if kind[3:4] == "p" and kind[4:].isdigit() else np.uint8)
    across = {"420": 2, "422": 2, "411": 4, "444": 1}[kind[:3]]
    chroma = (-(-height // (2 if kind[:3] == "420" else 1)), -(-width // across))
    frames, at = [], len(header) + 1
    while at < len(data):
        assert data[at : at + 6] == b"FRAME\n"
        at += 6
        frames.append([])
        for shape in ((height, width), chroma, chroma):
            frames[-1].append(np.frombuffer(data, sample, shape[0] * shape[1], at).reshape(shape))
            at += frames[-1][-1].nbytes
    return Video(tags, frames)


def decode(path, *args):
    """What ffmpeg makes of a file, frame for frame."""
    return read_y4m(ffmpeg("-i", f"file:{path}", *args, "-fps_mode", "passthrough",
                           "-strict", "-1", "-f", "yuv4mpegpipe", "-"))  # fmt: skip


def converted(framepass, *args, **options):
    """Converts to standard output."""
    result = framepass("convert", *args, "-", text=False, **options)
    assert result.returncode == 0, result.stderr.decode(errors="replace")
    return read_y4m(result.stdout)


def screenshot(path):
    with Image.open(path) as image:
        return np.asarray(image.convert("RGB"))


def psnr(a, b, peak=255):
    error = np.mean((a.astype(float) - b) ** 2)
    return 10 * np.log10(peak**2 / error) if error else np.inf
