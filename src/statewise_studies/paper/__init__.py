"""Bicego, Murino and Figueiredo's paper on sequential pruning: its tables, and the verdicts on its claims."""

from statewise_studies.paper import (
    beyond,
    evidence,
    image_readings,
    image_studies,
    model_readings,
    occupancy,
    synthetic_studies,
)

STUDIES = (
    evidence.STUDY,
    occupancy.STUDY,
    model_readings.STUDY,
    image_readings.KIMIA,
    image_readings.FACES,
    beyond.HARD_CRITERIA,
    beyond.OTHER_EMISSIONS,
    synthetic_studies.TABLE1,
    synthetic_studies.TABLE2,
    image_studies.TABLE3,
    image_studies.TABLE4,
    image_studies.GENERATED_SHAPES,
    image_studies.GENERATED_FACES,
    image_studies.SENSITIVITY,
    image_studies.RICH_FACES,
    image_studies.RICH_SHAPES,
)
