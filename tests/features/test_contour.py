import numpy as np
import pytest

from statewise.errors import InputError
from statewise.features.contour import ContourFeatures
from statewise.features.registry import RICH_CONTOUR


def star(size=300, angle=0.0):
    """A lopsided three-lobed shape, white on black."""
    rows, columns = np.indices((size, size)) - size / 2
    direction = np.arctan2(rows, columns) - angle
    radius = 0.25 * size * (1 + 0.35 * np.cos(3 * direction) + 0.25 * np.cos(2 * direction - 0.5))
    return 255.0 * (np.hypot(rows, columns) < radius * (1 + 0.1 * np.cos(direction)))


def ellipse(a, b):
    rows, columns = np.indices((2 * b + 21, 2 * a + 21))
    return 255.0 * (((columns - a - 10) / (a + 0.3)) ** 2 + ((rows - b - 10) / (b + 0.3)) ** 2 < 1)


@pytest.mark.parametrize("points", [50, 128])
def test_a_circle_turns_evenly_at_a_constant_distance(points):
    values = ContourFeatures(points, (16, 32), centroid_distance=True).extract(ellipse(200, 200))
    assert values.shape == (points, 3)
    np.testing.assert_allclose(values[:, :2], 2 * np.pi / points, rtol=0.05)
    np.testing.assert_allclose(values[:, 2], 1, atol=0.002)


def test_an_ellipse_has_its_analytic_curvature_and_starts_at_a_tip():
    a, b = 400, 200
    contour = ContourFeatures(scales=(10,), centroid_distance=True).trace(ellipse(a, b))
    parameter = np.linspace(0, 2 * np.pi, 100_001)
    speed = np.hypot(a * np.sin(parameter), b * np.cos(parameter))
    arc = np.cumsum(speed) * parameter[1]
    places = np.interp(np.arange(128) * arc[-1] / 128, arc, parameter)
    curvature = a * b / np.hypot(a * np.sin(places), b * np.cos(places)) ** 3
    distance = np.hypot(a * np.cos(places), b * np.sin(places))
    np.testing.assert_allclose(contour.values[:, 0], curvature * arc[-1] / 128, atol=0.01)
    np.testing.assert_allclose(contour.values[:, 1], distance / distance.mean(), atol=0.01)
    np.testing.assert_allclose(contour.centroid, [a + 10, b + 10], atol=0.01)
    np.testing.assert_allclose(np.abs(contour.points[0] - contour.centroid), [a, 0], atol=3)


def test_the_turns_sum_to_a_revolution_and_hollows_turn_negatively():
    turns = ContourFeatures().extract(star())[:, 0]
    assert turns.sum() == pytest.approx(2 * np.pi)
    assert turns.min() < -0.1


@pytest.mark.parametrize(("size", "angle"), [(300, 0.3), (300, np.pi / 4), (300, 4.0), (200, 1.0), (900, 2.0)])
def test_rotation_and_scale_change_little(size, angle):
    expected = RICH_CONTOUR.extract(star())
    error = RICH_CONTOUR.extract(star(size, angle)) - expected
    assert (error.std(axis=0) / expected.std(axis=0) < [0.4, 0.1, 0.03, 0.03, 0.03]).all()


def with_holes_and_specks(image):
    image[140:160, 140:160] = 0
    image[3:12, 3:12] = image[-1, -1] = image[280, 5] = 255
    return image


def cropped(image):
    return image[image.any(axis=1)][:, image.any(axis=0)]


@pytest.mark.parametrize(
    "change",
    [
        lambda image: 255 - image,
        lambda image: image / 255,
        lambda image: image > 0,
        lambda image: 90 + image / 8 + np.random.default_rng(0).normal(0, 2, image.shape),
        np.rot90,
        with_holes_and_specks,
        cropped,
        lambda image: 255 - cropped(image),
    ],
)
def test_polarity_tone_holes_specks_and_border_contact_change_nothing(change):
    np.testing.assert_allclose(RICH_CONTOUR.extract(change(star())), RICH_CONTOUR.extract(star()), atol=1e-6)


def test_a_tightly_cropped_shape_may_cover_most_of_the_border():
    block = np.full((60, 80), 255.0)
    block[:5, :5] = block[-6:, :6] = block[:7, -7:] = block[-4:, -4:] = 0
    for image in (block, 255 - block):
        np.testing.assert_array_equal(ContourFeatures().trace(image).mask, block > 0)


def test_pixels_that_touch_at_a_corner_are_one_shape():
    image = np.zeros((60, 60))
    image[10:30, 10:30] = image[30:45, 30:45] = 255
    outline = ContourFeatures().trace(image).outline
    np.testing.assert_allclose([outline.min(), outline.max()], [9.5, 44.5], atol=0.01)


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (np.zeros((20, 20)), "blank"),
        (np.pad([[255]], 10), "no shape"),
        (np.zeros((20, 20, 3)), "2-D"),
        (np.full((20, 20), np.nan), "missing"),
    ],
)
def test_an_image_without_a_shape_is_refused(image, cause):
    with pytest.raises(InputError, match=cause):
        ContourFeatures().extract(image)


def test_a_circle_has_the_chords_and_radial_parts_of_geometry():
    features = ContourFeatures(points=96, scales=(2,), radial=True, chords=True)
    means = dict(zip(features.columns, features.extract(ellipse(90, 90)).mean(axis=0), strict=True))
    assert (means["along"], means["across"]) == pytest.approx((0, 1), abs=0.01)
    for fraction in (16, 8, 4):
        angle = 2 * np.pi / fraction
        expected = (1 - np.cos(angle)) / angle, np.sin(angle) / angle
        assert (means[f"height_{fraction}"], means[f"chord_{fraction}"]) == pytest.approx(expected, abs=0.005)
