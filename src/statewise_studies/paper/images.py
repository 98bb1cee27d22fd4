"""The cases of Tables 3 and 4 and their relatives."""

from __future__ import annotations

from statewise_studies.frame.case import Case, Settings, in_fewer_jobs
from statewise_studies.frame.images import with_images
from statewise_studies.paper.protocol import protocol_case


def image_cases(config: Settings, name: str) -> list[Case]:
    """The one case of a study of images. Generated images are few, so they take fewer jobs."""
    case = with_images(protocol_case(config, name))
    return [in_fewer_jobs(case) if "n_classes" in case.source else case]


def sensitivity_cases(config: Settings, name: str) -> list[Case]:
    """A case for each reading, which changes Table 4's features or sizes. All have the same seeds."""
    case = protocol_case(config, name)
    faces = config["table4"]
    readings = case.settings.pop("readings")
    cases = []
    for reading in readings:
        sizes = {key: value for key, value in reading.items() if key in ("min_states", "max_states")}
        features = faces["features"] | {key: value for key, value in reading.items() if key not in sizes}
        protocol = config["protocol"] | faces.get("protocol", {}) | config[name]["protocol"] | sizes
        settings = case.settings | {"features": features, "train": faces["train"], "protocol": protocol}
        label = "_".join(f"{key}-{value}" for key, value in sorted(reading.items())) or "table4"
        cases.append(with_images(Case(f"{case.folder}/{label}", settings, parts=max(1, case.parts // len(readings)))))
    return cases
