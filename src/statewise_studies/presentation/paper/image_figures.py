"""The images of a study, and the steps from one of them to its sequence."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from statewise.features.contour import ContourFeatures
from statewise.features.dct import DctFeatures, zigzag
from statewise.features.registry import features_from_plain
from statewise.reporting.charts.style import GREY, PALETTE
from statewise_studies.frame.case import Results
from statewise_studies.frame.images import read_source
from statewise_studies.presentation.panels import panels
from statewise_studies.presentation.paper.tables import data_name, name_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_CLASSES = 8
_MOST_EXAMPLES = 3
_GREYS: dict[str, Any] = {"cmap": "gray", "vmin": 0, "vmax": 255}


def examples_figure(results: Results) -> Figure:
    """The first few images of the first few classes."""
    images = read_source(results.source)
    labels = np.array(images.labels)
    classes = list(dict.fromkeys(labels))[:_MOST_CLASSES]
    members = [np.flatnonzero(labels == label) for label in classes]
    title = f"{'Figure 3: examples' if name_of(results) == 'table3' else 'Examples'} ({data_name(results)})"
    figure, axes = panels(title, min(_MOST_EXAMPLES, *map(len, members)), len(classes), (1.15, 1.3))
    for column, label, indices in zip(axes.T, classes, members, strict=True):
        column[0].set_title(label)
        for ax, index in zip(column, indices, strict=False):
            ax.imshow(images.read(int(index)), **_GREYS)
            ax.set_anchor("N")
            ax.set_axis_off()
    return figure


def features_figure(results: Results) -> Figure:
    """The steps from the first image to its sequence."""
    image = read_source(results.source).read(0)
    features = features_from_plain(results.source["features"])
    title = f"From an image to its sequence ({data_name(results)})"
    figure, axes = panels(title, 1, 3, (3.1, 2.9), width_ratios=[1, 1, 1.9])
    axes[0, 0].imshow(image, **_GREYS)
    axes[0, 0].set_axis_off()
    if isinstance(features, ContourFeatures):
        _draw_contour(axes[0], image, features)
    else:
        _draw_windows(axes[0], image, features)
    return figure


def _draw_contour(axes: Any, image: np.ndarray, features: ContourFeatures) -> None:
    picture, outline, sequence = axes
    contour = features.trace(image)
    picture.set_title("image")
    reach = np.abs(contour.values[:, 0]).max()
    outline.plot(*contour.outline.T, color="black", linewidth=0.5)
    outline.scatter(*contour.points.T, c=contour.values[:, 0], cmap="coolwarm", vmin=-reach, vmax=reach, s=12)
    arrow = {"arrowstyle": "->", "color": GREY}
    outline.annotate("first point", contour.points[0], contour.centroid, arrowprops=arrow, ha="center", va="center")
    outline.set_aspect("equal")
    outline.invert_yaxis()
    outline.set_title("outline (red is convex)")
    outline.set_axis_off()
    for values, column, colour in zip(contour.values.T, features.columns, PALETTE, strict=False):
        sequence.plot(values, color=colour, linewidth=1.2, label=column)
    sequence.set(xlabel="point on the outline", ylabel="turning angle (radians)")
    if len(features.columns) > 1:
        sequence.set_ylabel("value")
        sequence.legend(frameon=False, fontsize=8, ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))


def _draw_windows(axes: Any, image: np.ndarray, features: DctFeatures) -> None:
    from matplotlib.patches import Rectangle

    picture, order, sequence = axes
    corners = features.corners(image.shape)
    picture.plot(*(corners[:, ::-1] + features.window / 2 - 0.5).T, color=PALETTE[4], linewidth=0.5)
    for (top, left), colour in zip(corners, (PALETTE[1], PALETTE[5]), strict=False):
        corner = (left - 0.5, top - 0.5)
        picture.add_patch(Rectangle(corner, features.window, features.window, fill=False, color=colour))
    picture.set_title("windows, in raster order")
    path = zigzag(features.window, features.coefficients)
    order.plot(path[:, 1], path[:, 0], "o-", color=PALETTE[0])
    ticks = range(path.max() + 1)
    order.set(aspect="equal", xticks=ticks, yticks=ticks, xlabel="frequency across", ylabel="frequency down")
    order.invert_yaxis()
    order.set_title("zig-zag of the DCT")
    values = features.extract(image)
    scaled = (values - values.mean(axis=0)) / values.std(axis=0)
    sequence.imshow(scaled.T, cmap="coolwarm", vmin=-3, vmax=3, aspect="auto", interpolation="none")
    sequence.set(xlabel="window", ylabel="coefficient")
    sequence.set_title("sequence (rows scaled for display)")
