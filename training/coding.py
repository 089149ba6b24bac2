"""Reads clips, and passes scenes through lossy codecs, with the ffmpeg command."""

import subprocess
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Levels = NDArray[np.uint8]


def ffmpeg(*arguments: str, data: bytes = b"") -> bytes:
    command = ["ffmpeg", "-v", "error", "-threads", "1", *arguments, "-threads", "1", "pipe:"]
    return subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout


def read_clip(path: Path, shrink: float, most_frames: int) -> Levels:
    """The luma of a clip's first frames, as (frames, height, width)."""
    size = f"trunc(iw/{shrink}/2)*2:trunc(ih/{shrink}/2)*2"
    stream = ffmpeg(
        *("-i", f"file:{path}", "-an", "-vf", f"scale={size}:flags=lanczos,format=yuv420p"),
        *("-vsync", "passthrough", "-frames:v", str(most_frames), "-f", "yuv4mpegpipe"),
    )
    start = stream.index(b"\n") + 1
    width, height = (int(word[1:]) for word in stream[:start].split()[1:3])
    marker = len(b"FRAME\n")
    frames = np.frombuffer(stream, np.uint8, offset=start)
    frames = frames.reshape(-1, marker + width * height * 3 // 2)
    return frames[:, marker : marker + width * height].reshape(-1, height, width).copy()


def round_trip(scenes: Levels, *options: str) -> Levels:
    """Codes (scene, frames, height, width) as one video of the scenes side by side."""
    count, length, height, width = scenes.shape
    frames = np.full((length, height * 3 // 2, count, width), 128, np.uint8)
    frames[:, :height] = scenes.transpose(1, 2, 0, 3)
    raw = ("-f", "rawvideo", "-pix_fmt", "yuv420p")
    source = (*raw, "-s", f"{count * width}x{height}", "-i", "pipe:")
    coded = ffmpeg(*source, *options, "-f", "matroska", data=frames.tobytes())
    decoded = ffmpeg("-i", "pipe:", "-vsync", "passthrough", *raw, data=coded)
    return np.frombuffer(decoded, np.uint8).reshape(frames.shape)[:, :height].transpose(2, 0, 1, 3)


def compressed(scenes: Levels, quantiser: int) -> Levels:
    """Progressive footage has mostly been through a codec before anyone interlaces it."""
    return round_trip(scenes, "-c:v", "mpeg4", "-flags", "+qpel+mv4", "-q:v", str(quantiser))


def broadcast(scenes: Levels, quantiser: int) -> Levels:
    """Interlaces and codes as MPEG-2. In the result, only frame n's rows of n's parity count."""
    woven = scenes[:, 0::2].copy()
    woven[:, :, 1::2] = scenes[:, 1::2, 1::2]
    options = ("-c:v", "mpeg2video", "-flags", "+ilme+ildct", "-top", "1", "-bf", "2")
    return round_trip(woven, *options, "-q:v", str(quantiser)).repeat(2, axis=1)
