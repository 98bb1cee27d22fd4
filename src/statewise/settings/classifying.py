"""What a classifier adds to the settings of its models."""

from statewise.settings.kinds import COUNT, EITHER, NON_NEGATIVE, SWITCH, Setting, choice, text

CLASSIFYING = (
    Setting("label", text("COL"), "The column of classes. Default: 'label' or 'class'.", in_studies=False),
    Setting(
        "priors",
        choice("uniform"),
        "uniform makes all classes equally likely. Default: each class's share in training.",
    ),
    Setting("tune", SWITCH, "Choose the settings that you leave out, by cross-validation in the training data."),
    Setting("deltas", SWITCH, "Also model each column's local differences."),
    Setting("ensemble", COUNT, "Models per class, of growing size. Default: 1."),
    Setting("min_spread", NON_NEGATIVE, "No state is narrower than this share of a column's standard deviation."),
    Setting("calibrate", SWITCH, "Calibrate the probabilities by cross-validation in the training data."),
)
IMAGE_FEATURES = (
    Setting("features", text("KIND"), "For images: contour or dct. Default: contour for silhouettes."),
    Setting("points", COUNT, "Contour: points along the outline."),
    Setting("scales", text("A,B"), "Contour: smoothing widths, in 1,024ths of the outline."),
    Setting("centroid_distance", EITHER, "Contour: also observe the distance from the centroid."),
    Setting("radial", EITHER, "Contour: also observe the centroid's place along and across the outline."),
    Setting("chords", EITHER, "Contour: also observe the height and length of three chords."),
    Setting("mirror", EITHER, "Contour: a mirror image belongs to the same class."),
    Setting("window", COUNT, "DCT: the side of a window, in pixels."),
    Setting("overlap", NON_NEGATIVE, "DCT: the fraction that windows share."),
    Setting("coefficients", COUNT, "DCT: coefficients per window."),
    Setting("brightness", EITHER, "DCT: keep each window's mean grey level."),
    Setting("logarithm", EITHER, "DCT: use log grey levels, which lighting changes less."),
)
