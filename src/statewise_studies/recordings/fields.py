"""Labelled recordings from fields that use HMMs, and half of the UCR segmentation archive (UTSA).

They are prepared copies with no address of their own. All their series are development data.
"""

from __future__ import annotations

from pathlib import Path

import numpy as np

from statewise_studies.frame.archives import PublicData
from statewise_studies.recordings.benchmarks import Recording

FIELDS = {
    "af": "MIT-BIH Atrial Fibrillation Database; Moody & Mark 1983",
    "cgh": "Coriell cell lines; Snijders et al. 2001",
    "hapt": "Human activities and postural transitions; Reyes-Ortiz et al. 2015",
    "ion": "Deep-Channel; Celik et al. 2020",
    "sleep": "Sleep-EDF; Kemp et al. 2000",
    "wells": "FORCE 2020; Bormann et al. 2020",
}
PREPARED = {
    name: PublicData(f"fields/{name}.npz", url=None, sha256=None, credit=credit)
    for name, credit in (FIELDS | {"utsa": "UTSA; Gharghabi et al. 2017"}).items()
}


def read_prepared(path: Path) -> list[Recording]:
    """The recordings in a file with `names`, and each series' rows (`x0`, `x1`, ...) and labels (`y0`, ...)."""
    with np.load(path) as arrays:
        return [
            Recording(str(name), arrays[f"x{index}"].astype(float), [arrays[f"y{index}"].astype(np.int64)])
            for index, name in enumerate(arrays["names"])
        ]
