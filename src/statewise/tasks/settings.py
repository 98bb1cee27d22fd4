"""The settings of the commands and of a study: the library's keywords, with its objects spelled out as plain values.

Nothing here imports NumPy, so that --help is instant.
"""

from statewise.basics.keywords import COUNT, EITHER, NAMES, NON_NEGATIVE, SWITCH, Setting, choice, text
from statewise.classification.classifier_spec import ClassifierSpec
from statewise.spec import ModelSpec, SearchSettings

_CLASSIFIER_SETTINGS = {setting.name: setting for setting in ClassifierSpec.settings()}
_MISSING_MARKERS = NAMES._replace(schema={"type": "array", "items": {"type": ["string", "number"]}})
KEYWORDS = (*ModelSpec.settings(), *SearchSettings.settings())
MODELLING = (
    _CLASSIFIER_SETTINGS["discover"],
    _CLASSIFIER_SETTINGS["covariates"],
    _CLASSIFIER_SETTINGS["n_states"]._replace(name="states"),
    *ModelSpec.settings(),
    Setting("max_depth", COUNT, "The longest context of a variable order."),
    Setting("context_emissions", SWITCH, "With a higher or variable order, an emission for each context."),
    Setting("tree", choice("criterion", "evidence"), "What chooses a variable order: criterion (default) or evidence."),
    Setting("shrink", SWITCH, "With a higher or variable order, pull each context towards the next shorter one."),
    Setting("components", COUNT, "Gaussians per state, for a mixture."),
    *SearchSettings.settings(),
)
WARM_START = (
    Setting("initial", text("MODEL"), "A saved model to go on from. Its states keep their structure and names."),
    Setting("fixed", NAMES, "What of that model to hold: emission, transitions, start, or parameters such as sd."),
)
SCHEDULER = (Setting("scheduler", text("ADDRESS"), "A Dask scheduler, for Parquet that is too large for memory."),)
READING = (
    Setting("sequence", NAMES, "The column, or columns, that tell sequences apart."),
    Setting("time", NAMES, "The column, or columns, that order the rows."),
    Setting("columns", NAMES, "The columns to model. Default: all but ids, dates and row numbers."),
    Setting("wide", SWITCH, "Each row is a sequence, and time runs along it."),
    Setting("date_format", text("FORMAT"), "The format of dates that could be read in several ways, such as %d/%m/%y."),
    Setting("decimal", text("MARK", enum=[".", ","]), "The decimal mark, '.' or ',', where 1,234 could mean either."),
    Setting("encoding", text("NAME"), "The encoding of text that is not Unicode or Windows-1252."),
    Setting("sheet", text("NAME"), "The sheet of a workbook."),
    Setting(
        "missing",
        _MISSING_MARKERS,
        "Words and numbers that stand for a missing value. Default: those that are evident.",
    ),
    Setting("pivot", text("COL"), "The column that names each row's variable, in a table with one variable per row."),
)
CLASSIFYING = (
    Setting("label", text("COL"), "The column of classes. Default: 'label' or 'class'.", in_studies=False),
    *(_CLASSIFIER_SETTINGS[name] for name in ("priors", "tune", "deltas", "ensemble", "min_spread", "calibrate")),
)
IMAGE_FEATURES = (
    _CLASSIFIER_SETTINGS["features"],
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
