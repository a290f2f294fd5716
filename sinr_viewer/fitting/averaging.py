"""Means and fluctuations over time, as fields. Those of data are data, and those of a network are fitted."""

import numpy as np

from sinr_viewer.data import Dataset
from sinr_viewer.data.over_time import MEAN, REYNOLDS, RMS, over_time, own_series
from sinr_viewer.fields import FieldLike
from sinr_viewer.fields.sampled import SampledField
from sinr_viewer.fitting.schedule import fit
from sinr_viewer.geometry import Transform

_TOLERANCE = 2e-5  # Of the result's variation.


def mean_over_time(field: FieldLike | Dataset) -> FieldLike:
    """Returns the steady field of each channel's mean over the `field`'s times.

    Frames count alike if they are evenly spaced, and gaps do not count.
    """
    return averaged(field, MEAN)


def rms_over_time(field: FieldLike | Dataset) -> FieldLike:
    """Returns the steady field of each channel's RMS fluctuation about its mean over the `field`'s times.

    For a velocity it is named "RMS of velocity", and is √⟨u′² + v′²⟩.
    """
    return averaged(field, RMS)


def reynolds_stress(field: FieldLike | Dataset) -> FieldLike:
    """Returns the steady field of the tensor ⟨uᵢ′ uⱼ′⟩ over the `field`'s times, as the channel "Reynolds stress"."""
    return averaged(field, REYNOLDS)


def averaged(shown: FieldLike | Dataset, statistic: str) -> FieldLike:
    field = shown.as_field() if isinstance(shown, Dataset) else shown
    if (series := own_series(field)) and isinstance(field, SampledField) and field.pose.keeps_angles:
        return field.pose @ over_time(series.as_field(), statistic).as_field()
    if field.about.surface and not np.allclose(field.latent.frame, np.eye(3), 0, 1e-9):
        return (g := Transform(field.latent.frame)) @ averaged(g.inverse() @ field, statistic)
    steady = over_time(field, statistic)
    values = steady.some(50_000, list(steady.channels)[:1]).values
    tolerance = _TOLERANCE * float(np.sqrt(values.var(axis=0).sum())) or None
    return fit(steady, tolerance=tolerance, smoothing=0, device=field.device)
