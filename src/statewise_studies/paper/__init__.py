"""Bicego, Murino and Figueiredo's paper on sequential pruning: the experiments behind its tables."""

from statewise_studies.paper import (
    beyond,
    image_readings,
    image_studies,
    model_readings,
    occupancy,
    synthetic,
)

STUDIES = (
    occupancy.STUDY,
    model_readings.STUDY,
    image_readings.KIMIA,
    image_readings.FACES,
    beyond.HARD_CRITERIA,
    beyond.OTHER_EMISSIONS,
    synthetic.TABLE1,
    synthetic.TABLE2,
    image_studies.TABLE3,
    image_studies.TABLE4,
    image_studies.GENERATED_SHAPES,
    image_studies.GENERATED_FACES,
    image_studies.SENSITIVITY,
    image_studies.RICH_FACES,
    image_studies.RICH_SHAPES,
)
