#!/usr/bin/env python3
"""Times `framepass play` against ffmpeg's two yadif_cuda pipelines, on an NVIDIA GPU.

The clip is interlaced MPEG-2. It is repeated to two lengths, and each rate comes from the
difference between them, which leaves start-up out for both programs alike.
"""

import argparse
import json
import resource
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

SHORT_SECONDS, LONG_SECONDS = 20, 120
FFMPEG = ["ffmpeg", "-nostdin", "-v", "error"]
NVDEC = ["-hwaccel", "cuda", "-hwaccel_output_format", "cuda"]
DISCARD = ["-an", "-f", "null", "-"]

Command = Callable[[str], list[str]]


def run(command: list[str]) -> tuple[float, float, str]:
    """Gives the wall time, the CPU time and the output."""

    def cpu_seconds() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    wall, cpu = time.monotonic(), cpu_seconds()
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return time.monotonic() - wall, cpu_seconds() - cpu, output


def lengthen(clip: Path, seconds: int, folder: str) -> str:
    made = f"{folder}/{seconds}.ts"
    source = ["-stream_loop", "-1", "-i", f"file:{clip}"]
    run([*FFMPEG, *source, "-t", str(seconds), "-an", "-c", "copy", made])
    return made


def compare_unpaced(play: list[str], short: str, long: str, repeats: int) -> None:
    unpaced = [*play, "--unpaced", "--json"]
    pipelines: dict[str, Command] = {
        "framepass": lambda path: [*unpaced, path],
        "framepass, adaptive": lambda path: [*unpaced, "--deinterlace", "adaptive", path],
        "ffmpeg, CPU decoder": lambda path: [
            *FFMPEG,
            *["-i", path, "-vf", "hwupload_cuda,yadif_cuda=1", *DISCARD],
        ],
        "ffmpeg, NVDEC": lambda path: [
            *FFMPEG,
            *NVDEC,
            "-i",
            path,
            "-vf",
            "yadif_cuda=1",
            *DISCARD,
        ],
    }
    fewer, more = (json.loads(run([*unpaced, path])[2])["frames_shown"] for path in (short, long))
    times: dict[str, list[tuple[float, float]]] = {name: [] for name in pipelines}
    for _ in range(repeats):
        for name, command in pipelines.items():
            times[name].append((run(command(short))[0], run(command(long))[0]))
    for name, pairs in times.items():
        rates = sorted((more - fewer) / (longer - shorter) for shorter, longer in pairs)
        whole = statistics.median(longer for _, longer in pairs)
        print(
            f"{name}: {statistics.median(rates):.0f} fields a second "
            f"({rates[0]:.0f} to {rates[-1]:.0f}), {whole:.1f} s for {more} fields"
        )


def measure_paced(play: list[str], path: str) -> None:
    for decoder in ("nvdec", "cpu"):
        command = [*play, "--decoder", decoder, "--json", path]
        start_wall, start_cpu, _ = run([*command, "--frames", "60"])
        wall, cpu, output = run(command)
        print(
            f"paced, {decoder}: {(cpu - start_cpu) / (wall - start_wall):.1%} of a core once "
            f"started, {cpu / wall:.1%} in all, {json.loads(output)['frames_dropped']} dropped"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path)
    parser.add_argument("--framepass", default="framepass", help="the command to time")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    play = [options.framepass, "play", "--headless", "--compute", "cuda"]
    with tempfile.TemporaryDirectory() as folder:
        short, long = (lengthen(options.clip, n, folder) for n in (SHORT_SECONDS, LONG_SECONDS))
        compare_unpaced(play, short, long, options.repeats)
        measure_paced(play, short)


if __name__ == "__main__":
    main()
