"""Small generated image sets, on which the shape and face pipelines run without the public archives.

The classes of a set share most of their form, and the images of a class vary, so that a classifier
makes some mistakes.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from statewise.basics.arrays import Floats
from statewise.readers.images import ImageSet

_SHAPE_SIZE = 160
_LIMBS = 6
_FACE_HEIGHT = 112
_FACE_WIDTH = 92
_FACE_PARTS = np.array(
    [  # soft ellipses: x, y, half width, half height, grey level. Those off the midline come in pairs.
        [0, 40, 38, 36, 70],  # hair
        [0, 62, 32, 42, 170],  # skin
        [14, 42, 9, 2.5, 90],  # eyebrows
        [14, 51, 6, 3.5, 60],  # eyes
        [0, 66, 5, 10, 200],  # nose
        [0, 86, 12, 3.5, 100],  # mouth
    ]
)


def generate_shapes(classes: int = 4, per_class: int = 12, seed: int = 0) -> ImageSet:
    """Limbed silhouettes at any angle and size, in both polarities, with holes and specks."""
    return _generate("shape", classes, per_class, seed, _invent_limbs, _draw_shape)


def generate_faces(people: int = 8, per_person: int = 10, seed: int = 0) -> ImageSet:
    """Face-like patterns of 92 x 112 pixels that vary in pose, expression and lighting."""
    return _generate("person", people, per_person, seed, _invent_face, _draw_face)


def _generate(
    noun: str,
    classes: int,
    per_class: int,
    seed: int,
    invent: Callable[[np.random.Generator], Floats],
    draw: Callable[[Floats, np.random.Generator], Floats],
) -> ImageSet:
    """A set of images. `invent` makes each class's prototype, and `draw` makes each image from that."""
    images = {}
    labels = []
    for number, rng in enumerate(np.random.default_rng(seed).spawn(classes), start=1):
        label = f"{noun}{number:02}"
        prototype = invent(rng)
        for item in range(1, per_class + 1):
            images[f"{label}/{item:02}.png"] = np.clip(np.rint(draw(prototype, rng)), 0, 255)
            labels.append(label)
    return ImageSet(tuple(images), tuple(labels), images.__getitem__)


def _invent_limbs(rng: np.random.Generator) -> Floats:
    """One row per limb: direction, length, angular width."""
    directions = (np.arange(_LIMBS) + rng.uniform(-0.3, 0.3, _LIMBS)) * 2 * np.pi / _LIMBS
    return np.column_stack([directions, rng.uniform(0.1, 1.2, _LIMBS), rng.uniform(0.08, 0.3, _LIMBS)])


def _draw_shape(limbs: Floats, rng: np.random.Generator) -> Floats:
    """A silhouette whose limbs differ a little from these, with a hole and five specks."""
    directions = limbs[:, 0] + rng.normal(0, 0.06, _LIMBS)
    lengths, widths = limbs[:, 1:].T * rng.lognormal(0, 0.12, (2, _LIMBS))
    angles = np.linspace(0, 2 * np.pi, 360, endpoint=False)
    radii = 1 + np.exp((np.cos(angles[:, None] - directions) - 1) / widths**2) @ lengths
    radii += ndimage.gaussian_filter1d(rng.normal(0, 0.06, len(angles)), 4, mode="wrap")
    outline = radii * np.exp(1j * (angles + rng.uniform(0, 2 * np.pi)))
    centre = _SHAPE_SIZE / 2
    outline = outline * rng.uniform(0.7, 1.0) * centre / radii.max() + centre * (1 + 1j)
    canvas = Image.new("L", (_SHAPE_SIZE, _SHAPE_SIZE))
    pen = ImageDraw.Draw(canvas)
    pen.polygon([(point.real, point.imag) for point in outline], fill=255)
    pen.circle(tuple(centre + rng.uniform(-6, 6, 2)), rng.uniform(1, 6), fill=0)
    pen.point([tuple(speck) for speck in rng.uniform(0, _SHAPE_SIZE, (5, 2))], fill=255)
    pixels = np.asarray(canvas, dtype=np.float64)
    return 255 - pixels if rng.random() < 0.25 else pixels


def _invent_face(rng: np.random.Generator) -> Floats:
    return _varied(_FACE_PARTS, amount=1.0, rng=rng)


def _varied(parts: Floats, amount: float, rng: np.random.Generator) -> Floats:
    """The parts of a face, moved at random. An `amount` of 1 is how much people differ."""
    spread = np.abs(parts) * [0.12, 0, 0.1, 0.1, 0] + [0, 2, 0, 0, 12]
    return parts + amount * spread * rng.normal(size=parts.shape)


def _draw_face(parts: Floats, rng: np.random.Generator) -> Floats:
    """A face whose parts differ a little from these, in a random pose and light."""
    rows, columns = np.indices((_FACE_HEIGHT, _FACE_WIDTH))
    centred = (columns - _FACE_WIDTH / 2) + 1j * (rows - _FACE_HEIGHT / 2)
    posed = centred * np.exp(complex(*rng.normal(0, [0.03, 0.06]))) + complex(*rng.normal(0, 2, 2))
    across = np.abs(posed.real)
    down = posed.imag + _FACE_HEIGHT / 2
    pixels = np.full(rows.shape, 40.0)
    for x, y, half_width, half_height, grey in _varied(parts, amount=0.3, rng=rng):
        radius = np.hypot((across - x) / half_width, (down - y) / half_height)
        cover = np.clip((1 - radius) * min(half_width, half_height) / 2 + 0.5, 0, 1)
        pixels += cover * (grey - pixels)
    lighting = 1 + rng.normal(0, 0.04) + rng.normal(0, 0.002) * centred.real
    return pixels * lighting + rng.normal(0, 6, pixels.shape)
