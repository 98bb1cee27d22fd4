"""Readings: ways to fill in what the paper leaves open. Each changes our base reading, and has seeds of its own."""

from __future__ import annotations

from dataclasses import replace

from statewise_studies.frame.case import Case, Settings
from statewise_studies.frame.images import with_images
from statewise_studies.frame.keys import COUNT, FRACTION, POSITIVE, SEVERAL, SWITCH, JsonSchema, one_of, section, set_of
from statewise_studies.paper.protocol import protocol_case

BASE = "base"
FITTING = {"tolerance": POSITIVE, "start": one_of("mixture", "random"), "max_states": COUNT}
FACE_FEATURES = {"window": SEVERAL, "overlap": FRACTION, "coefficients": COUNT, "brightness": SWITCH}
SPLIT = {"split": one_of("random", "alternate", "first")}
_COUNTS = ("repetitions", "rarest_runs")


def reading_keys(**keys: JsonSchema) -> JsonSchema:
    """The schema of a list of readings, which may set these keys besides those of fitting."""
    return set_of(section(**FITTING, **keys, repetitions=COUNT))


def name_of(reading: Settings) -> str:
    """A reading's name, as in "tolerance 0.001"."""
    return ", ".join(f"{key} {value}" for key, value in sorted(reading.items()) if key not in _COUNTS) or BASE


def repetitions_of(settings: Settings, reading: Settings) -> range:
    """The repetitions of a reading, which may have a count of its own."""
    return range((settings | reading)["repetitions"])


def under(settings: Settings, reading: Settings) -> Settings:
    """A study's settings under one of its readings."""
    protocol = settings["protocol"] | {key: value for key, value in reading.items() if key in FITTING}
    split = {key: value for key, value in reading.items() if key in SPLIT}
    return settings | split | {"protocol": protocol, "seed": f"{settings['seed']}/{name_of(reading)}"}


def face_cases(config: Settings, name: str) -> list[Case]:
    """The cases of Table 4 under other readings. Readings with the same features share a case."""
    case = protocol_case(config, name)
    faces = config["table4"]
    protocol = config["protocol"] | faces.get("protocol", {}) | config[name]["protocol"]
    by_features: dict[str, list[Settings]] = {}
    for reading in case.settings["readings"]:
        by_features.setdefault(name_of(_feature_changes(reading)), []).append(reading)
    cases = []
    for label, readings in by_features.items():
        features = faces["features"] | _feature_changes(readings[0])
        own = {"features": features, "train": faces["train"], "protocol": protocol, "readings": readings}
        folder = f"{case.folder}/{label.replace(', ', '_').replace(' ', '-')}"
        parts = max(1, case.parts * len(readings) // len(case.settings["readings"]))
        cases.append(with_images(replace(case, folder=folder, settings=case.settings | own, parts=parts)))
    return cases


def _feature_changes(reading: Settings) -> Settings:
    return {key: value for key, value in reading.items() if key in FACE_FEATURES}
