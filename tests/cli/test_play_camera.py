"""`framepass play` of a V4L2 device: libavdevice's demuxer, over the driver in camera.c."""

import os
import signal
import time

import pytest
import videos
from videos import ffmpeg, need, number_of, write_numbered

ENCODINGS = {
    "YUYV": "-c:v rawvideo -pix_fmt yuyv422",
    "NV12": "-c:v rawvideo -pix_fmt nv12",
    "MJPG": "-c:v mjpeg -pix_fmt yuvj422p -q:v 2",
}
FRAMES = 12


class Camera:
    def __init__(self, folder, driver):
        self.folder, self.node, self.frames = folder, folder / "video0", folder / "frames"
        self.node.touch()
        self.frames.mkdir()
        self.env = {
            "LD_PRELOAD": str(driver),
            "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
            "CAMERA": str(self.node),
            "CAMERA_FRAMES": str(self.frames),
            "CAMERA_LOG": str(folder / "log"),
        }

    def load(self, fourcc, size=(160, 96), count=FRAMES, order="p"):
        """It sends the numbered frames over and over, for a minute or more."""
        need("image2 muxer", "mjpeg encoder" if fourcc == "MJPG" else "rawvideo encoder")
        source = write_numbered(self.folder / "in.y4m", count, order, size)
        ffmpeg("-i", source, *ENCODINGS[fourcc].split(), "-start_number", 0, "-f", "image2",
               self.frames / "%d")  # fmt: skip
        made = len(list(self.frames.iterdir()))
        for number in range(made, 3000):
            os.link(self.frames / str(number % made), self.frames / str(number))
        self.env["CAMERA_FORMAT"] = fourcc

    def replace(self, number, content):
        (self.frames / str(number)).unlink()
        (self.frames / str(number)).write_bytes(content)

    def log(self):
        return (self.folder / "log").read_text().splitlines()


@pytest.fixture
def camera(binary, tmp_path):
    driver = binary.parent / "tests" / "libtest-camera.so"
    if not driver.exists():
        pytest.skip(f"needs {driver}, which is built with the tests")
    return Camera(tmp_path, driver)


def watch(framepass, camera, *args):
    """Gives the report, and the number in the last picture."""
    shot = camera.folder / "shown.png"
    report = framepass.json("play", "--screenshot", shot, *args, camera.node, env=camera.env)
    assert camera.log()[-1] == "returned 8 8"
    return report, number_of(videos.screenshot(shot)[..., 1])


@pytest.mark.parametrize(
    ("fourcc", "asked"), [("YUYV", "yuyv"), ("NV12", "nv12"), ("MJPG", "mjpeg"), ("MJPG", "auto")]
)
def test_each_format_plays_at_the_size_and_rate_asked_for(framepass, camera, fourcc, asked):
    camera.load(fourcc, (200, 120))
    args = ["--input-format", asked, "--size=200x120", "--rate=40", "--frames=6"]
    report, number = watch(framepass, camera, *args)
    assert {"size 200 120", "rate 40 1"} <= set(camera.log())
    assert (report["live"], report["width"], report["frames_shown"]) == (True, 200, 6)
    assert number == round(report["position"] * 40) % FRAMES


def test_the_driver_has_the_last_word_on_format_size_and_rate(framepass, camera):
    camera.load("YUYV", (320, 192))
    args = ["--compute=cpu", "--size=1920x1080", "--rate=60", "--input-format=nv12"]
    result = framepass("play", *args, "--frames=3", camera.node, env=camera.env)
    assert result.returncode == 0
    assert "gives yuyv422, not nv12" in result.stderr
    assert "gives 320x192, not 1920x1080" in result.stderr
    assert "gives 50 frames a second, not 60" in result.stderr


def test_a_capture_card_is_deinterlaced_in_the_order_given(framepass, camera):
    camera.load("YUYV", order="b")
    report, number = watch(framepass, camera, "--field-order=bff", "--frames=8")
    assert number == round(report["position"] * 50) % FRAMES


@pytest.mark.parametrize("fourcc", ["YUYV", "MJPG"])
def test_empty_and_short_frames_are_passed_over(framepass, camera, fourcc):
    camera.load(fourcc)
    for number in (0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 11):
        camera.replace(number, b"\xff\xd8 cut short" if number in (1, 11) else b"")
    report, number = watch(framepass, camera, "--rate=50", "--frames=4")
    assert report["frames_shown"] == 4
    assert number == round(report["position"] * 50) % FRAMES


@pytest.mark.parametrize("after", [0, 15])
def test_unplugging_is_a_failure_that_names_the_camera(framepass, camera, after):
    camera.load("YUYV")
    (camera.frames / str(after)).unlink()
    line = framepass.fails(1, "play", "--compute=cpu", "--rate=50", camera.node, env=camera.env)
    assert f"{camera.node}: No such device" in line


def test_a_camera_that_cannot_serve_says_why(framepass, camera):
    camera.load("YUYV")
    busy = camera.env | {"CAMERA_BUSY": "1"}
    assert "busy" in framepass.fails(1, "play", camera.node, env=busy)
    line = framepass.fails(1, "convert", camera.node, camera.folder / "out.mkv", env=camera.env)
    assert "is a camera" in line


def test_a_camera_that_sends_nothing_can_be_interrupted(framepass, camera):
    camera.load("MJPG")
    args = ["--compute=cpu", "--rate=0.1", camera.node]
    camera.replace(0, b"")
    with framepass.start("play", *args, env=camera.env) as run:
        while run.poll() is None and not (camera.folder / "log").exists():
            time.sleep(0.01)
        run.send_signal(signal.SIGINT)
        assert run.wait(9) == 1
        assert run.stderr.read() == "framepass play: interrupted\n"
