"""The viewer with host arrays, offscreen."""

import gc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import VIEWS, OnlyDlpack, as_shown, assert_same, assert_within_one, noise

import framepass


def shown(viewer, array, **options):
    assert viewer.show(array, **options)
    return viewer.screenshot()


def test_every_layout_and_channel_count(viewer):
    for channels in (1, 2, 3, 4):
        image = noise(23, 37, channels)
        for array in (image, image.transpose(2, 0, 1), image[None], OnlyDlpack(image)):
            viewer.show(np.zeros((2, 2)))
            assert_same(shown(viewer, array), as_shown(image, 0, 255))
    assert_same(shown(viewer, noise(9, 7)), as_shown(noise(9, 7)[..., None], 0, 255))
    assert shown(viewer, [[0.0, 1.0]]).tolist() == [[[0, 0, 0], [255, 255, 255]]]
    assert viewer.route == "staged"


def test_views_give_the_logical_image(viewer):
    for make_view in VIEWS.values():
        image = make_view(np, noise(23, 37, 3))
        assert_same(shown(viewer, image), image)


def test_ambiguous_shapes(viewer):
    cube = noise(3, 5, 3)
    assert_same(shown(viewer, cube), cube)
    assert_same(shown(viewer, cube, layout="chw"), cube.transpose(1, 2, 0))
    narrow = noise(3, 5, 2)
    assert_same(shown(viewer, narrow), narrow.transpose(1, 2, 0))


def test_each_dtype_has_its_default_range(viewer):
    for dtype in ("float16", "float32", "float64", ">f4"):
        image = noise(23, 37, 3, dtype=dtype)
        assert_within_one(shown(viewer, image), as_shown(image))
    deep = noise(23, 37, 3, dtype="uint16")
    assert_within_one(shown(viewer, deep), as_shown(deep, 0, 65535))
    mask = noise(23, 37, 1) > 127
    assert_same(shown(viewer, mask), as_shown(mask))
    assert_same(shown(viewer, noise(23, 37, 3) / 255), noise(23, 37, 3))


def test_values_out_of_range_are_clamped_and_nan_is_black(viewer):
    row = np.array([[-np.inf, -1, np.nan, 0.25, 2, 1e300, np.inf]])
    assert shown(viewer, row)[0, :, 0].tolist() == [0, 0, 0, 64, 255, 255, 255]


def test_value_range(viewer):
    signed = noise(23, 37, 3, dtype="float32") * 2 - 1
    assert_within_one(shown(viewer, signed, value_range=(-1, 1)), as_shown(signed, -1, 1))
    labels = np.array([[0, 1, 2, 3]])
    assert shown(viewer, labels, value_range=(3, 0))[0, :, 0].tolist() == [255, 170, 85, 0]
    assert not shown(viewer, labels, value_range=(2, 2)).any()


def test_the_screenshot_is_the_last_array_whatever_came_before(viewer):
    generator = np.random.default_rng(1)
    for burst in range(15):
        for _ in range(generator.integers(1, 12)):
            image = noise(*generator.integers(5, 200, 2), 3, seed=burst)
            expected = image.copy()
            viewer.show(image)
            image[...] = 0
        assert_same(viewer.screenshot(), expected)


def test_a_fixed_size_has_bars_and_starts_black():
    with framepass.Viewer(size=(40, 20), headless=True) as viewer:
        assert_same(viewer.screenshot(), np.zeros((20, 40, 3), "uint8"))
        image = noise(20, 20, 3)
        assert_same(shown(viewer, image), np.pad(image, [(0, 0), (10, 10), (0, 0)]))


def test_a_smaller_picture_is_enlarged_with_nothing_of_the_larger_ones():
    with framepass.Viewer(size=(90, 60), headless=True) as viewer:
        for _ in range(5):
            shown(viewer, np.ones((40, 40)))
        assert np.unique(shown(viewer, np.full((6, 9), 7, "uint8"))).tolist() == [7]


def test_changing_sizes_makes_few_channels(viewer):
    for side in range(5, 65):
        assert shown(viewer, noise(side, side + 3)).shape == (side, side + 3, 3)
    assert len(viewer._screen._feeds) < 10


def test_several_viewers_and_threads_spare_the_programs_own_context(gl):
    def watch(seed):
        with framepass.Viewer(headless=True) as viewer:
            for width in range(10, 15):
                image = noise(8, width, 3, seed=seed)
                assert_same(shown(viewer, image), image)

    texture = gl.context.texture((1, 1), 4, b"mine")
    watch(0)
    with ThreadPoolExecutor() as pool:
        list(pool.map(watch, range(3)))
    assert texture.read() == b"mine"


def test_bad_arrays_name_the_cause_and_leave_the_picture(viewer):
    image = noise(5, 6, 3)
    viewer.show(image)
    for array, options, words in (
        (noise(7), {}, r"\(7,\) is not an image"),
        (noise(8, 3, 5, 6), {}, "one image of the batch"),
        (noise(5, 6, 7), {}, "1 to 4 channels"),
        (image, {"layout": "chw"}, "1 to 4 channels"),
        (image, {"layout": "nchw"}, "hwc or chw"),
        (image[:0], {}, "empty"),
        (image.astype("int64"), {}, "value_range"),
        (image.astype("complex64"), {}, "complex64"),
        (None, {}, "not an array"),
        (image, {"value_range": (0, np.nan)}, "value_range"),
        (np.broadcast_to(0.0, (10**6, 10**6)), {}, "limit"),
    ):
        with pytest.raises(ValueError, match=words):
            viewer.show(array, **options)
    assert_same(viewer.screenshot(), image)


def test_bad_sizes_are_refused():
    for size in ((0, 5), (-1, 5), (16385, 5), (2**32 + 5, 5), ()):
        with pytest.raises(ValueError):
            framepass.Viewer(size=size, headless=True)


def test_a_closed_viewer_ignores_arrays(viewer):
    assert viewer.wait()
    with pytest.raises(framepass.InvalidError, match="timeout"):
        viewer.wait(-1)
    viewer.close()
    assert viewer.closed
    assert not viewer.show(noise(5, 6))
    with pytest.raises(framepass.ClosedError):
        viewer.screenshot()


def test_a_forgotten_headless_viewer_is_closed():
    screen = framepass.Viewer(headless=True)._screen
    gc.collect()
    assert screen.closed.wait(20)
