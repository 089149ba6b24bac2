"""The keys of `framepass play`, pressed in a real window."""

import json
import os
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager

import numpy as np
import pytest
import videos
from videos import number_of, write_mpeg2, write_numbered

PATIENCE = 30


def eventually(ask, wanted):
    deadline = time.monotonic() + PATIENCE
    while not wanted(answer := ask()):
        assert time.monotonic() < deadline, answer
        time.sleep(0.02)
    return answer


class Window:
    def __init__(self, process, folder, display):
        self.process, self.folder, self.env = process, folder, os.environ | display
        search = ("search", "--onlyvisible", "--pid", process.pid)
        self.id = eventually(lambda: self.xdotool(*search), bool).split()[0]
        self.xdotool("windowfocus", "--sync", self.id)
        self.shots = 0

    def xdotool(self, *args):
        words = ["xdotool", *map(str, args)]
        run = subprocess.run(
            words, env=self.env, capture_output=True, timeout=PATIENCE, check=False
        )
        return run.stdout.decode()

    def press(self, *keys):
        self.xdotool("key", *keys)

    def picture(self):
        self.press("s")
        self.shots += 1
        path = self.folder / f"framepass-{self.shots:04}.png"
        eventually(lambda: path.exists() and b"IEND" in path.read_bytes()[-8:], bool)
        return videos.screenshot(path)[..., 1]

    def number(self):
        return number_of(self.picture())

    def await_number(self, number):
        eventually(self.number, lambda shown: shown == number)

    def quit(self):
        self.press("q")
        output, errors = self.process.communicate(timeout=PATIENCE)
        assert self.process.returncode == 0, errors
        return json.loads(output)


@pytest.fixture
def play(framepass, tmp_path, display):
    if not shutil.which("xdotool"):
        pytest.skip("needs xdotool")

    @contextmanager
    def opened(*args):
        env = display | {"SDL_AUDIODRIVER": "dummy"}
        with framepass.start("play", "--json", *args, env=env, cwd=tmp_path) as process:
            try:
                yield Window(process, tmp_path, display)
            finally:
                process.kill()

    return opened


@pytest.mark.parametrize("container", ["ts", "mkv"])
def test_pause_step_and_seek_land_on_exact_fields(play, tmp_path, container):
    videos.need("wav", "mp2")
    sound = ["-i", videos.write_wav(tmp_path / "in.wav", 20, [])]
    source = write_mpeg2(tmp_path / f"in.{container}", 1000, "t", *sound, "-c:a", "mp2")
    with play(source) as window:
        window.press("space")
        eventually(lambda: (window.number(), window.number()), lambda two: two[0] == two[1])
        for keys, number in [
            (["Down"], 0),
            (["period"] * 3, 3),
            (["Right", "Right"], 503),
            (["comma"], 502),
            (["Left"], 252),
        ]:
            window.press(*keys)
            window.await_number(number)
        window.press("space")
        eventually(window.number, lambda number: number > 260)
        assert window.quit()["position"] > 5.2


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("open-gop.m2v", "-c:v mpeg2video -q:v 2 -g 6 -bf 2"),
        ("few-stamps.vob", "-c:v mpeg2video -q:v 2 -g 12 -bf 2"),
        ("no-stamps.264", "-c:v libx264 -preset veryfast -g 30"),
        ("long-gop.ts", "-c:v libx264 -preset veryfast -g 200 -sc_threshold 0"),
    ],
)
def test_a_seek_without_an_index_lands_on_the_exact_field(play, tmp_path, name, encoding):
    videos.need(encoding.split()[1])
    source = write_numbered(tmp_path / "in.y4m", 1000)
    videos.ffmpeg("-i", source, *encoding.split(), "-flags", "+ilme+ildct", tmp_path / name)
    with play(tmp_path / name) as window:
        window.press("space")
        for key, number in [("Down", 0), ("period", 1), ("Right", 251), ("Right", 501)]:
            window.press(key)
            window.await_number(number)


def test_method_and_field_order_change_a_paused_picture(play, tmp_path):
    with play("--deinterlace=off", "--loop", write_numbered(tmp_path / "in.y4m", 1000)) as window:
        window.press("space", "Down")
        eventually(window.picture, lambda picture: picture[40:, 16:].max() < 128)
        assert window.number() is None
        window.press("d")
        window.await_number(0)
        window.press("o", "o")
        window.await_number(1)
        plain = window.picture()
        window.press("i")
        assert not np.array_equal(window.picture(), plain)
        window.press("i", "m", "f", "f", "space", "d")
        assert window.quit()["deinterlace"] == "adaptive"


def test_an_interrupt_ends_playback_with_its_report(play, tmp_path):
    with play("--loop", write_numbered(tmp_path / "in.y4m", 20)) as window:
        window.picture()
        window.process.send_signal(signal.SIGINT)
        assert json.loads(window.process.communicate(timeout=PATIENCE)[0])["frames_shown"] > 0
        assert window.process.returncode == 0
