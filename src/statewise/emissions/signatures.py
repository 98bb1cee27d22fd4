"""Rows as points, which are clustered for start values."""

from typing import Any

import numpy as np

from statewise.basics.arrays import Floats

FARTHEST_POINT = 8  # spreads from the centre, by convention


def standardised(values: Floats, centres: Any, spreads: Any) -> Floats:
    """The values in spreads from their centres, where missing cells sit.

    They are clipped, so that no outlier takes a cluster's worth of distance.
    """
    points = np.clip((values - centres) / spreads, -FARTHEST_POINT, FARTHEST_POINT)
    points[np.isnan(points)] = 0
    return points


def regression_signatures(points: Floats, regressors: Floats) -> Floats:
    """How each row pulls at one regression for all: on its level, its noise and its slopes.

    ``points`` is (rows, columns). ``regressors`` is (rows, any, columns), and each column pulls at its own.
    """
    design = np.hstack([regressors.reshape(len(points), -1), np.ones((len(points), 1))])
    errors = points - design @ np.linalg.lstsq(design, points)[0]
    signatures = np.hstack([errors, abs(errors), (errors[:, None, :] * regressors).reshape(len(points), -1)])
    return signatures / np.maximum(signatures.std(axis=0), 1e-12)
