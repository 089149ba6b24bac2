"""`framepass particles`, as a user runs it."""

import json
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

SMALL = ("particles", "--count", 500, "--size", "160x90")
ON_CPU = (*SMALL, "--compute", "cpu")


def picture(path):
    return np.asarray(Image.open(path).convert("RGB")).astype(int)


def eventually(find):
    deadline = time.monotonic() + 60
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def test_draws_two_galaxies_and_reports(framepass, tmp_path):
    shot = tmp_path / "100% café: 'stars'.png"
    report = framepass.json(*ON_CPU, "--seconds", 0.5, "--screenshot", shot)
    assert (report["compute"], report["route"], report["count"]) == ("cpu", "staged", 500)
    assert report["launches"] >= report["steps"] >= 1
    assert 1 <= report["frames_shown"] <= 60 * report["seconds"] + 1
    assert report["seconds"] >= 0.499
    assert 0 < report["longest_frame_ms"] <= report["longest_gap_ms"]

    light = picture(shot).sum(axis=2)
    assert light.shape == (90, 160)
    assert light[:, :80].max() > 600 and light[:, 80:].max() > 600
    assert light[0, 0] < 60


def test_a_tall_picture_holds_both_galaxies(framepass, tmp_path):
    shot = tmp_path / "shot.png"
    framepass.json(*ON_CPU, "--size", "160x320", "--seconds", 0.01, "--screenshot", shot)
    light = picture(shot).sum(axis=2)
    assert light[:, 20:70].max() > 600 and light[:, 110:150].max() > 600


def test_drawing_goes_on_while_a_step_runs(framepass):
    report = framepass.json(*ON_CPU, "--seconds", 1, "--step-ms", 60000, "--slice-ms", 20)
    assert report["steps"] == 0
    assert report["frames_shown"] >= 2


def test_the_end_does_not_wait_out_a_long_launch(framepass):
    result = framepass(*ON_CPU, "--seconds", 0.2, "--step-ms", 60000, timeout=30)
    assert (result.returncode, result.stderr) == (0, "")
    assert "0 steps" in result.stdout


def test_a_display_that_fails_is_named(framepass):
    result = framepass(*ON_CPU, "--seconds", 0.01, env={"SDL_VIDEODRIVER": "missing"})
    assert result.returncode == 0
    assert result.stderr.count("\n") == 1 and "cannot open the display" in result.stderr


@pytest.mark.parametrize("count", [1, 2, 129])
def test_any_count_works(framepass, count):
    report = framepass.json(*ON_CPU, "--count", count, "--seconds", 0.05)
    assert report["count"] == count and report["frames_shown"] >= 1


def test_opencl_draws_the_same_start_as_the_cpu(framepass, tmp_path):
    first_frame = ("--seconds", 0.001, "--step-ms", 60000, "--slice-ms", 5)
    for compute in ("cpu", "opencl"):
        shot = tmp_path / f"{compute}.png"
        report = framepass.json(*SMALL, *first_frame, "--compute", compute, "--screenshot", shot)
        assert (report["compute"], report["steps"]) == (compute, 0)
    assert np.array_equal(picture(tmp_path / "cpu.png"), picture(tmp_path / "opencl.png"))


@pytest.mark.parametrize(
    ("compute", "route"),
    [
        ("cuda", "shared"),
        ("cuda", "mapped"),
        ("cuda", "staged"),
        ("opencl", "shared"),
        ("opencl", "staged"),
    ],
)
def test_every_route_of_a_gpu(framepass, gpu, tmp_path, compute, route):
    shot = tmp_path / "shot.png"
    report = framepass.json(
        *SMALL, "--compute", compute, "--route", route, "--seconds", 0.3, "--screenshot", shot
    )
    assert (report["compute"], report["route"]) == (compute, route)
    assert report["steps"] >= 1
    assert picture(shot).sum(axis=2).max() > 600


def test_says_in_one_line_that_it_took_the_cpu(framepass, no_gpu):
    result = framepass(*SMALL, "--seconds", 0.01)
    assert result.returncode == 0
    assert result.stderr.count("\n") == 1 and "on the CPU" in result.stderr
    assert result.stdout.startswith("500 bodies on cpu")


def test_what_the_machine_lacks_is_named(framepass, no_gpu):
    assert "libcuda" in framepass.fails(1, *SMALL, "--compute", "cuda")
    assert "shared" in framepass.fails(1, *SMALL, "--route", "shared")


def test_a_screenshot_that_cannot_be_saved_is_a_failure(framepass, tmp_path):
    full = tmp_path / "full.png"
    full.symlink_to("/dev/full")
    for path, cause in ((tmp_path / "missing" / "a.png", "No such file"), (full, "No space left")):
        line = framepass.fails(1, *ON_CPU, "--seconds", 0.01, "--screenshot", path, "--json")
        assert str(path) in line and cause in line
    assert full.is_symlink()


@pytest.mark.parametrize(
    "words",
    [
        ("--count", "0"),
        ("--count", "1048577"),
        ("--count", "1e3"),
        ("--step-ms", "-1"),
        ("--slice-ms", "nan"),
        ("--seconds", "0"),
        ("--compute", "gpu"),
        ("--route", "fast"),
        ("--size", "16385x2"),
        ("--screenshot",),
        ("extra",),
    ],
)
def test_bad_usage_names_the_word(framepass, words):
    assert words[0] in framepass.fails(2, "particles", *words)


def has_worker(process):
    threads = Path(f"/proc/{process.pid}/task").glob("*/comm")
    try:
        return any(name.read_text() == "particles\n" for name in threads)
    except OSError:  # A thread ended meanwhile.
        return False


def test_ctrl_c_still_reports(framepass):
    with framepass.start(*ON_CPU, "--seconds", 120, "--json") as process:
        eventually(lambda: has_worker(process))
        process.send_signal(signal.SIGINT)
        output, errors = process.communicate(timeout=60)
    assert (process.returncode, errors) == (0, "")
    assert json.loads(output)["seconds"] < 100


def test_a_window_shows_both_rates_and_obeys_the_mouse_and_keys(framepass, display, tmp_path):
    if not shutil.which("xdotool"):
        pytest.skip("needs xdotool")

    def xdotool(*words):
        command = ["xdotool", *map(str, words)]
        env = framepass.environment(display)
        return subprocess.run(command, env=env, capture_output=True, text=True, check=False).stdout

    shot = tmp_path / "shot.png"
    arguments = (*ON_CPU, "--seconds", 120, "--screenshot", shot, "--json")
    with framepass.start(*arguments, env=display) as process:
        title = "frames/s, .* steps/s, 500 bodies"
        window = eventually(lambda: xdotool("search", "--name", title).split())[0]
        xdotool("mousemove", "--window", window, 80, 45, "windowfocus", "--sync", window)
        xdotool("click", "--repeat", 15, "--delay", 5, 5, "key", "q")
        output, errors = process.communicate(timeout=60)
    assert (process.returncode, errors) == (0, "")
    assert json.loads(output)["seconds"] < 100
    columns = np.nonzero(picture(shot).sum(axis=2) > 200)[1]
    assert columns.min() > 60 and columns.max() < 100, "the wheel did not zoom out"
