"""The config as a list of studies, each with no more than the settings that its results depend on."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, field, replace
from pathlib import Path

from statewise.errors import InputError
from statewise.io.archives import MPEG7, ORL, Archive
from statewise.io.images import holds_images
from statewise.pipeline.config import Settings

PAPER_STUDIES = ("table1", "table2", "table3", "table4", "generated_shapes", "generated_faces", "memory")
EXTENDED_STUDIES = ("recovery", "rich_faces", "rich_shapes", "sensitivity", "contours")
ARCHIVES = {
    "table3": MPEG7,
    "table4": ORL,
    "rich_faces": ORL,
    "rich_shapes": MPEG7,
    "sensitivity": ORL,
    "contours": MPEG7,
}
_SOURCE_KEYS = ("features", "classes", "n_classes", "per_class")
_TABLE_KEYS = ("sequence", "time", "columns", "label", "decimal", "encoding", "sheet")
_SIZE_KEYS = ("min_states", "max_states")


@dataclass(frozen=True)
class Study:
    name: str  # its key in the config
    folder: str  # under results/
    kind: str  # which rules run it
    settings: Settings  # what its fits depend on
    images: Settings = field(default_factory=dict)  # what its features depend on, if it has any
    parts: int = 1  # the jobs that share its fits
    archive: Archive | None = None


def builtin_studies(config: Settings, name: str) -> list[Study]:
    """One study, or for `sensitivity` one a reading."""
    settings = {**config[name], "seed": f"{config['seed']}/{name}"}
    folder, jobs = f"experiments/{name}", config["jobs_per_study"]
    if name in ("memory", "recovery"):
        return [Study(name, folder, name, settings, parts=jobs)]
    if name != "contours":
        settings["protocol"] = config["protocol"] | settings.get("protocol", {})
    if name in ("table1", "table2"):
        used = {model for models in settings["experiments"].values() for model in models}
        settings["models"] = {model: config["models"][model] for model in sorted(used)}
        return [Study(name, folder, "synthetic", settings, parts=min(jobs, settings["repetitions"]))]
    if name == "sensitivity":
        readings = settings.pop("readings")
        return [_reading(config, settings, reading, max(1, jobs // len(readings))) for reading in readings]
    if name not in ARCHIVES:  # too little work to be worth many jobs
        jobs = min(jobs, 2)
    return [_image_study(config, name, folder, settings, jobs)]


def own_study(config: Settings, name: str) -> Study:
    entry = config["studies"][name]
    paths = {key: Path(entry[key]) for key in ("input", "test") if key in entry}
    for key, path in paths.items():
        if not path.exists():
            raise InputError(f"studies.{name}.{key}: there is no file or folder {str(path)!r} in {Path.cwd()}.")
    has_images = holds_images(paths["input"])
    classifies = has_images or not {"label", "evaluate", "test"}.isdisjoint(entry)
    if classifies and "test" not in entry:
        entry = {"evaluate": "leave-one-out", **entry}
    _refuse_idle_keys(name, entry, has_images)
    settings = {**entry, "seed": f"{config['seed']}/studies/{name}", "has_images": has_images}
    settings["contents"] = [_fingerprint(path) for path in paths.values()]
    images = {key: settings[key] for key in ("input", "test", "features", "contents") if key in settings}
    return Study(
        name,
        f"studies/{name}",
        "own_classes" if classifies else "own_selection",
        settings,
        images=images if has_images else {},
        parts=config["jobs_per_study"] if classifies else 1,
    )


def from_mirror(archive: Archive, mirror: str | None) -> Archive:
    return replace(archive, url=f"{mirror.rstrip('/')}/{archive.file_name}") if mirror else archive


def _image_study(config: Settings, name: str, folder: str, settings: Settings, parts: int) -> Study:
    images = {key: settings.pop(key) for key in _SOURCE_KEYS if key in settings}
    archive = ARCHIVES.get(name)
    if archive:
        images |= {"archive": archive.file_name, "input": str(Path(config["data_dir"], archive.file_name))}
    else:
        images |= {"seed": settings["seed"], "input": f"results/{folder}/images"}
    return Study(name, folder, "contours" if name == "contours" else "classes", settings, images, parts, archive)


def _reading(config: Settings, shared: Settings, reading: Settings, parts: int) -> Study:
    faces = config["table4"]
    sizes = {key: value for key, value in reading.items() if key in _SIZE_KEYS}
    features = faces["features"] | {key: value for key, value in reading.items() if key not in sizes}
    protocol = config["protocol"] | faces.get("protocol", {}) | config["sensitivity"]["protocol"] | sizes
    settings = shared | {"features": features, "train": faces["train"], "protocol": protocol}
    label = "_".join(f"{key}-{value}" for key, value in sorted(reading.items())) or "table4"
    return _image_study(config, "sensitivity", f"experiments/sensitivity/{label}", settings, parts)


def _refuse_idle_keys(name: str, entry: Settings, has_images: bool) -> None:
    evaluate = entry.get("evaluate")
    conditions = {
        "features": (has_images, "a folder of images"),
        **dict.fromkeys(_TABLE_KEYS, (not has_images, "a table")),
        "evaluate": ("test" not in entry, "a study without `test`"),
        "folds": (evaluate == "k-fold", "`evaluate: k-fold`"),
        "train": (evaluate == "split", "`evaluate: split`"),
        "repetitions": (evaluate in ("k-fold", "split"), "`evaluate: k-fold` or `split`"),
    }
    for key, (applies, need) in conditions.items():
        if key in entry and not applies:
            raise InputError(f"studies.{name}: `{key}` has a meaning only for {need}.")


def _fingerprint(path: Path) -> str:
    """Changes when a file does, also deep in a folder, where Snakemake would not look."""
    files = sorted(file for file in path.rglob("*") if file.is_file()) if path.is_dir() else [path]
    facts = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
