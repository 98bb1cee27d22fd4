"""The sections of the page, in their order."""

from statewise_studies.presentation import classifiers, misfit, monitoring, published, recordings, recovery
from statewise_studies.presentation.exhibits import Picture, Table
from statewise_studies.presentation.memory import generated, real
from statewise_studies.presentation.paper import (
    beyond,
    evidence,
    image_readings,
    images,
    model_readings,
    occupancy,
    synthetic,
)
from statewise_studies.presentation.section import Section

SECTIONS = {
    section.name: section
    for section in (
        evidence.SECTION,
        occupancy.SECTION,
        model_readings.SECTION,
        image_readings.KIMIA,
        image_readings.FACES,
        beyond.HARD_CRITERIA,
        beyond.OTHER_EMISSIONS,
        synthetic.TABLE1,
        synthetic.TABLE2,
        images.TABLE3,
        images.TABLE4,
        images.GENERATED_SHAPES,
        images.GENERATED_FACES,
        images.SENSITIVITY,
        images.RICH_FACES,
        images.RICH_SHAPES,
        generated.MEMORY,
        real.REAL,
        *real.CORPUS_SECTIONS,
        real.GROWTH,
        generated.CONTOURS,
        *classifiers.SECTIONS,
        *recovery.SECTIONS,
        *misfit.SECTIONS,
        recordings.SECTION,
        monitoring.SECTION,
        *published.SECTIONS,
    )
}
# Each exhibit with its section, by the name of its file.
TABLES: dict[str, tuple[Section, Table]] = {}
FIGURES: dict[str, tuple[Section, Picture]] = {}
for section in SECTIONS.values():
    for exhibit in section.exhibits:
        if isinstance(exhibit, Table):
            TABLES |= dict.fromkeys(exhibit.names, (section, exhibit))
        else:
            FIGURES[exhibit.name] = (section, exhibit)
