#!/usr/bin/env python3
"""Scores framepass's deinterlacers beside FFmpeg's bwdif on progressive clips.

Each clip is interlaced, and deinterlaced both as it is and after MPEG-2 coding. Needs NumPy and
ffmpeg.
"""

import argparse
import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from coding import Levels

FRAMES = 60
ENDS = 2  # Frames left out at each end.
BITS_PER_PIXEL = 0.27  # 17 Mbit/s at 1080i, 30 frames a second.
METHODS = ("bwdif", "bob", "adaptive", "neural")
MEASURES = ("luma dB", "chroma dB", "luma dB after MPEG-2", "flicker after MPEG-2")


def ffmpeg(*arguments: object) -> None:
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", "-y", *map(str, arguments)], check=True)


def read_planes(path: Path) -> list[Levels]:
    """Y, Cb and Cr of a 4:2:0 y4m file, each as (frames, height, width)."""
    header, body = path.read_bytes().split(b"\n", 1)
    width, height = (int(word[1:]) for word in header.split()[1:3])
    half = ((height + 1) // 2, (width + 1) // 2)
    ends = np.cumsum([len(b"FRAME\n"), width * height, half[0] * half[1], half[0] * half[1]])
    _, luma, cb, cr = np.split(np.frombuffer(body, np.uint8).reshape(-1, ends[-1]), ends[:-1], 1)
    return [luma.reshape(-1, height, width), cb.reshape(-1, *half), cr.reshape(-1, *half)]


def write_interlaced(path: Path, planes: list[Levels]) -> None:
    _, height, width = planes[0].shape
    with path.open("wb") as file:
        file.write(f"YUV4MPEG2 W{width} H{height} F30:1 It A1:1 C420mpeg2\n".encode())
        for index in range(0, len(planes[0]), 2):
            file.write(b"FRAME\n")
            for plane in planes:
                woven = plane[index].copy()
                woven[1::2] = plane[index + 1, 1::2]
                file.write(woven.tobytes())


def decibels(got: list[Levels], truth: list[Levels]) -> float:
    errors = [
        np.square(a.astype(np.float32) - b).mean()
        for planes in zip(got, truth, strict=True)
        for a, b in list(zip(*planes, strict=True))[ENDS:-ENDS]
    ]
    return float(10 * np.log10(255**2 / max(float(np.mean(errors)), 1e-5)))


def flicker(got: Levels, truth: Levels) -> float:
    """The mean change from frame to frame, in blocks that truly change by a level at most."""
    rows, columns = truth.shape[1] // 8, truth.shape[2] // 8

    def changes(luma: Levels) -> Levels:
        blocks = luma[:, : rows * 8, : columns * 8].reshape(-1, rows, 8, columns, 8)
        change: Levels = np.maximum(blocks[1:], blocks[:-1]) - np.minimum(blocks[1:], blocks[:-1])
        return change.transpose(0, 1, 3, 2, 4)

    calm = changes(truth).max(axis=(3, 4)) <= 1
    still = np.lib.stride_tricks.sliding_window_view(calm, 2 * ENDS + 1, axis=0).all(axis=3)
    return float(changes(got)[ENDS:-ENDS][still].mean()) if still.mean() > 0.01 else np.nan


def score(framepass: Path, clip: Path) -> list[list[float]]:
    """A row for each method, of each measure."""
    with tempfile.TemporaryDirectory() as folder:
        clean, coded, out = (Path(folder, name) for name in ("in.y4m", "in.ts", "out.y4m"))

        def deinterlace(method: str, source: Path) -> list[Levels]:
            if method == "bwdif":
                ffmpeg("-i", source, "-vf", "bwdif=1:tff", "-vsync", "passthrough", out)
            else:
                command = [framepass, "convert", "--force", "--deinterlace", method, source, out]
                subprocess.run(list(map(str, command)), check=True, stderr=subprocess.PIPE)
            return read_planes(out)

        plain = ("-vf", "scale=in_range=tv:out_range=tv,format=yuv420p", "-vsync", "passthrough")
        ffmpeg("-i", f"file:{clip}", *plain, "-frames:v", FRAMES, out)
        truth = [plane[: len(plane) // 2 * 2] for plane in read_planes(out)]
        write_interlaced(clean, truth)
        rate = round(BITS_PER_PIXEL * 30 * truth[0][0].size)
        mpeg2 = ("-c:v", "mpeg2video", "-flags", "+ilme+ildct", "-top", 1, "-bf", 2, "-b:v", rate)
        ffmpeg("-i", clean, *mpeg2, "-threads", 1, coded)
        rows = []
        for method in METHODS:
            got, lossy = deinterlace(method, clean), deinterlace(method, coded)
            row = [decibels(got[:1], truth[:1]), decibels(got[1:], truth[1:])]
            rows.append([*row, decibels(lossy[:1], truth[:1]), flicker(lossy[0], truth[0])])
        return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("framepass", type=Path, help="the command, such as build/framepass")
    parser.add_argument("clips", type=Path, nargs="+", help="clips that training has not seen")
    arguments = parser.parse_args()
    with ThreadPoolExecutor(max((os.cpu_count() or 1) // 2, 1)) as workers:
        scores = np.array([*workers.map(lambda c: score(arguments.framepass, c), arguments.clips)])
    for index, measure in enumerate(MEASURES):
        print(f"\n{measure:24}" + "".join(f"{method:>10}" for method in METHODS))
        table = scores[:, :, index]
        names = [*(clip.stem for clip in arguments.clips), "mean"]
        mean = np.ma.masked_invalid(table).mean(axis=0).filled(np.nan)
        for name, row in zip(names, [*table, mean], strict=True):
            print(f"{name:24}" + "".join(f"{value:10.3f}" for value in row))


if __name__ == "__main__":
    main()
