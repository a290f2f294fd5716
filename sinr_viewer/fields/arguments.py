"""Checking what a field is called with."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from sinr_viewer import progress
from sinr_viewer.domains.support import in_range
from sinr_viewer.errors import InputError
from sinr_viewer.fields.protocol import FieldLike
from sinr_viewer.geometry import Array
from sinr_viewer.geometry.transform import floating


def checked_names(field: FieldLike, channels: Iterable[str] | None) -> list[str]:
    """By default, all of the field's own channels. Every evaluation comes by here, so it can be cancelled here."""
    progress.report()
    names = list(
        dict.fromkeys(field.channels if channels is None else [channels] if isinstance(channels, str) else channels)
    )
    for name in names:
        if name not in field.channels and name not in field.quantities:
            raise InputError(f"{field.about.name} has no channel '{name}', only {', '.join(field.quantities)}.")
    return names


def checked_points(field: FieldLike, points: Any) -> Tensor:
    tensor, dim = _finite_tensor(points, "Points"), field.latent.dim
    if tensor.ndim != 2 or tensor.shape[1] != dim:
        raise InputError(
            f"{field.about.name} is a {dim}D field, so points must be of shape (N, {dim}), not {tuple(tensor.shape)}."
        )
    return tensor


def checked_times(field: FieldLike, time: Any, count: int) -> Tensor | None:
    """(N,) times, by default the first. A steady field is the same at every time."""
    span = field.about.time_range
    times = _finite_tensor((span[0] if span else 0.0) if time is None else time, "The time")
    if times.shape not in ((), (1,), (count,)):
        raise InputError(f"The time must be one number or {count}, not of shape {tuple(times.shape)}.")
    return times.expand(count) if span else None


def _finite_tensor(values: Any, what: str) -> Tensor:
    if not isinstance(values, Tensor):
        try:
            values = torch.from_numpy(np.require(values, np.float64, ["C", "W"]))
        except (TypeError, ValueError) as error:
            raise InputError(f"{what} must be an array of numbers.") from error
    tensor = floating(values)
    tensor = tensor if tensor.dtype == torch.float64 else tensor.float()
    if tensor.numel() and not (
        np.isfinite(tensor.detach().numpy()).all() if tensor.is_cpu else tensor.isfinite().all()
    ):
        raise InputError(f"{what} must be finite, not NaN or infinity.")
    return tensor


def require_time(field: FieldLike, time: float | Array | None) -> None:
    if time is not None and not np.isfinite(time).all():
        raise InputError("The time must be finite, not NaN or infinity.")
    if time is not None and (span := field.about.time_range) and not np.all(in_range(time, span)):
        raise InputError(f"{field.about.name} has times from {span[0]:g} to {span[1]:g}, not {np.max(time):g}.")
