"""The viewer in a real window, on an X server of the test's own."""

import shutil
import subprocess

import pytest
from helpers import without_display


@pytest.fixture(scope="module")
def desktop():
    for tool in ("Xvfb", "xdotool"):
        if not shutil.which(tool):
            pytest.skip(f"{tool} is not installed")
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "800x600x24"]
    with subprocess.Popen([*command, "-noreset"], stdout=subprocess.PIPE, text=True) as server:
        yield {**without_display(), "DISPLAY": f":{server.stdout.readline().strip()}"}
        server.terminate()


def test_with_no_display_the_viewer_is_headless_unless_a_window_is_demanded(run_script):
    script = """
        import framepass
        print(framepass.Viewer().headless)
        try:
            framepass.Viewer(headless=False)
        except framepass.UnavailableError:
            print("refused")
    """
    assert run_script(script, env=without_display()).split() == ["True", "refused"]


def test_a_window_shows_by_itself_and_stays_without_a_reference(run_script, desktop):
    script = """
        import gc, time
        import numpy as np
        from PIL import ImageGrab
        import framepass

        framepass.Viewer().show(np.full((30, 40, 3), (10, 200, 90), "uint8"))
        gc.collect()
        deadline = time.monotonic() + 30
        while time.monotonic() < deadline:
            green = (np.asarray(ImageGrab.grab())[..., :3] == (10, 200, 90)).all(axis=2)
            if green.sum() == 480 * 360:
                break
            time.sleep(0.05)
        print(green.sum())
    """
    assert int(run_script(script, env=desktop)) == 480 * 360


def test_escape_closes_only_its_own_window_and_ctrl_c_ends_a_wait(run_script, desktop):
    script = """
        import os, signal, subprocess, threading
        import numpy as np
        import framepass

        signal.signal(signal.SIGINT, signal.default_int_handler)
        first = framepass.Viewer("first", size=(64, 48))
        search = "xdotool search --onlyvisible --class .".split()
        (window,) = subprocess.check_output(search, timeout=30).split()
        second = framepass.Viewer("second", size=(64, 48))
        image = np.random.default_rng(0).integers(0, 256, (48, 64, 3), "uint8")
        assert not first.headless and not first.wait(0.01)
        subprocess.run(["xdotool", "windowfocus", window, "key", "Escape"], timeout=30)
        assert first.wait(30) and not first.show(image)
        assert second.show(image) and (second.screenshot() == image).all()
        try:
            threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT]).start()
            second.wait(float("inf"))
        except KeyboardInterrupt:
            print("interrupted")
    """
    assert run_script(script, env=desktop) == "interrupted\n"
