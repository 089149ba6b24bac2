"""framepass doctor."""

import json
import re

import pytest

ROUTES = ["shared", "mapped", "staged"]
NO_COMPUTE = {"CUDA_VISIBLE_DEVICES": "", "OCL_ICD_VENDORS": "/nonexistent"}
NO_GL = {"__EGL_VENDOR_LIBRARY_FILENAMES": "/nonexistent"}


@pytest.fixture(scope="module")
def report(framepass):
    return framepass.json("doctor")


def pairs_of(report):
    return {(pair["writer"], pair["reader"]): pair for pair in report["pairs"]}


def working(pair):
    return [route["route"] for route in pair["routes"] if route["works"]]


def test_the_renderer_and_devices_are_named(report):
    assert report["works"]
    assert report["gl"]["renderer"]
    assert report["gl"]["context"] == "offscreen"
    assert report["opencl"]["devices"][0]["id"] == "opencl:0"
    assert report["opencl"]["devices"][0]["name"]


def test_every_device_is_tried_both_ways_with_gl_and_the_cpu(report):
    devices = [d["id"] for api in ("cuda", "opencl") for d in report[api]["devices"]]
    links = [("cpu", "gl")] + [(d, other) for d in devices for other in ("gl", "cpu")]
    assert set(pairs_of(report)) == set(links) | {(b, a) for a, b in links}
    for sides, pair in pairs_of(report).items():
        assert [r["route"] for r in pair["routes"]] == (ROUTES if "gl" in sides else ["staged"])
        assert "staged" in working(pair)
        assert pair["best"] == working(pair)[0]


def test_only_a_route_that_fails_has_a_reason(report):
    routes = [route for pair in report["pairs"] for route in pair["routes"]]
    assert {route["works"] for route in routes} == {True, False}
    assert all(route["works"] == (route["reason"] is None) for route in routes)


@pytest.mark.usefixtures("no_gpu")
def test_without_a_gpu(report):
    assert report["cuda"]["devices"] == []
    assert "install NVIDIA's driver" in report["cuda"]["reason"]
    assert not report["opencl"]["devices"][0]["draws"]
    assert {pair["best"] for pair in report["pairs"]} == {"staged"}
    assert report["time_slicing"]["time_slices"] is None
    assert report["time_slicing"]["verdict"].startswith("Not measured")


@pytest.mark.usefixtures("gpu")
def test_on_a_gpu(report):
    (cuda,) = (d for d in report["cuda"]["devices"] if d["draws"])
    (opencl,) = (d for d in report["opencl"]["devices"] if d["draws"])
    assert re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", cuda["uuid"])
    assert cuda["uuid"] == opencl["uuid"] == report["gl"]["uuid"]
    pairs = pairs_of(report)
    assert working(pairs[cuda["id"], "gl"]) == working(pairs["gl", cuda["id"]]) == ROUTES
    assert pairs[opencl["id"], "gl"]["best"] == pairs["gl", opencl["id"]]["best"] == "shared"
    slicing = report["time_slicing"]
    assert slicing["time_slices"] == (slicing["longest_frame_ms"] < slicing["kernel_ms"] / 4)
    assert slicing["verdict"].startswith("This GPU")


@pytest.mark.usefixtures("gpu")
def test_without_vulkan_cuda_is_mapped_and_the_reason_is_given(framepass):
    env = {"VK_ICD_FILENAMES": "/nonexistent", "VK_DRIVER_FILES": "/nonexistent"}
    pair = pairs_of(framepass.json("doctor", env=env))["cuda:0", "gl"]
    assert pair["best"] == "mapped"
    assert "Vulkan" in pair["routes"][0]["reason"]


def test_with_gl_alone_the_cpu_still_works(framepass):
    report = framepass.json("doctor", env=NO_COMPUTE)
    assert report["cuda"]["reason"]
    assert report["opencl"]["reason"]
    assert set(pairs_of(report)) == {("cpu", "gl"), ("gl", "cpu")}


def test_without_gl_the_devices_are_still_tried(framepass):
    report = framepass.json("doctor", env=NO_GL)
    assert report["gl"]["renderer"] is None
    assert "EGL" in report["gl"]["reason"]
    assert pairs_of(report)["cpu", "opencl:0"]["best"] == "staged"


def test_with_nothing_it_reports_and_fails(framepass):
    text = framepass("doctor", env=NO_GL | NO_COMPUTE)
    assert text.returncode == 1
    assert text.stdout.count("  none: ") == 4
    assert text.stderr == "framepass doctor: no route works on this machine; the report says why\n"
    data = framepass("doctor", "--json", env=NO_GL | NO_COMPUTE)
    assert data.returncode == 1
    assert json.loads(data.stdout)["works"] is False


def test_the_text_holds_every_pair_and_reason(framepass, report):
    result = framepass("doctor")
    assert (result.returncode, result.stderr) == (0, "")
    assert report["gl"]["renderer"] in result.stdout
    for (writer, reader), pair in pairs_of(report).items():
        line = re.search(rf"^  {writer} +-> {reader} +(.*)$", result.stdout, re.MULTILINE)[1]
        assert re.findall(r"(\w+) works", line) == working(pair)
        reasons = [route["reason"] for route in pair["routes"] if not route["works"]]
        for number, reason in zip(re.findall(r"\[\d+]", line), reasons, strict=True):
            note = re.search(rf"^  {re.escape(number)} (.+)$", result.stdout, re.MULTILINE)[1]
            assert reason.endswith(f": {note}")


def test_a_forced_route_is_named_and_hides_no_other(framepass, report):
    forced = framepass.json("doctor", env={"FRAMEPASS_ROUTE": "mapped"})
    assert forced["forced_route"] == "mapped"
    assert forced["pairs"] == report["pairs"]


def test_a_forced_route_that_does_not_exist_is_called_so(framepass):
    text = framepass("doctor", env=NO_COMPUTE | {"FRAMEPASS_ROUTE": "caf\udce9"}).stdout
    assert "FRAMEPASS_ROUTE is 'caf\ufffd', which is no route" in text


def test_a_display_that_fails_is_reported(framepass, report):
    env = NO_COMPUTE | {"SDL_VIDEODRIVER": "missing"}
    gl = framepass.json("doctor", env=env)["gl"]
    assert gl["context"] == "offscreen" and "cannot open the display" in gl["reason"]
    assert f"no window: {gl['reason']}" in framepass("doctor", env=env).stdout
    assert report["gl"]["reason"] is None


def test_it_examines_the_display_unless_headless(framepass, display):
    env = display | NO_COMPUTE
    assert framepass.json("doctor", env=env)["gl"]["context"] == "window"
    assert framepass.json("doctor", "--headless", env=env)["gl"]["context"] == "offscreen"


def test_usage(framepass):
    assert "--json" in framepass("doctor", "--help").stdout
    assert "'now'" in framepass.fails(2, "doctor", "now")
    assert "--cure" in framepass.fails(2, "doctor", "--cure")
