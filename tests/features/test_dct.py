import numpy as np
import pytest

from statewise.errors import InputError
from statewise.features.dct import DctFeatures, zigzag

JPEG_ORDER = [0, 1, 8, 16, 9, 2, 3, 10, 17, 24, 32, 25, 18, 11, 4, 5, 12, 19, 26, 33, 40]


def direct_dct(block, u, v):
    n = len(block)

    def wave(frequency, position):
        return np.sqrt((2 if frequency else 1) / n) * np.cos(np.pi * (position + 0.5) * frequency / n)

    return sum(block[i, j] * wave(u, i) * wave(v, j) for i in range(n) for j in range(n))


def test_the_order_is_jpegs():
    positions = (zigzag(8, 64) @ [8, 1]).tolist()
    assert positions[: len(JPEG_ORDER)] == JPEG_ORDER
    assert positions[-6:] == [61, 54, 47, 55, 62, 63]


def test_coefficients_equal_the_direct_sum_in_raster_order():
    image = np.random.default_rng(0).uniform(0, 255, (15, 21))
    features = DctFeatures(window=8, overlap=0.25, coefficients=12)
    corners = [(top, left) for top in (0, 6) for left in (0, 6, 12)]
    expected = [
        [direct_dct(image[top : top + 8, left : left + 8], *divmod(place, 8)) for place in JPEG_ORDER[:12]]
        for top, left in corners
    ]
    np.testing.assert_allclose(features.extract(image), expected, atol=1e-9)
    np.testing.assert_array_equal(features.corners(image.shape), corners)


def test_without_brightness_a_lighter_image_gives_the_same_coefficients():
    image = np.random.default_rng(0).uniform(0, 200, (24, 24))
    found = DctFeatures(coefficients=5, brightness=False).extract(image + 50)
    np.testing.assert_allclose(found, DctFeatures(coefficients=6).extract(image)[:, 1:], atol=1e-9)


def test_the_logarithm_removes_the_exposure():
    image = np.random.default_rng(0).uniform(0, 200, (8, 8))
    found = DctFeatures(window=8, coefficients=2, logarithm=True).extract(3 * image)
    levels = np.log(image / image.mean() + 0.1)
    np.testing.assert_allclose(found, [[direct_dct(levels, 0, 0), direct_dct(levels, 0, 1)]])


def test_a_face_of_the_paper_has_130_windows():
    assert DctFeatures().extract(np.zeros((112, 92))).shape == (130, 10)


@pytest.mark.parametrize(("shape", "cause"), [((10, 40), "smaller than the window"), ((1200, 1200), "limit")])
def test_an_image_that_is_too_small_or_large_is_refused(shape, cause):
    with pytest.raises(InputError, match=cause):
        DctFeatures(overlap=0.95).extract(np.zeros(shape))
