"""How far a field is from data, in the data's units."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeGuard

import numpy as np

from sinr_viewer.analysis.chamfer import distances_to
from sinr_viewer.analysis.difference import difference
from sinr_viewer.data import Dataset, Shape, Values, read
from sinr_viewer.data.values import Frame, Rows, finite_rows
from sinr_viewer.domains.surface import points_on
from sinr_viewer.errors import InputError
from sinr_viewer.extract import has_surface, surface
from sinr_viewer.fields import Channel, FieldLike
from sinr_viewer.fields.about import Errors, Figures, FitReport
from sinr_viewer.fields.channels import channel_columns
from sinr_viewer.fields.sampled import DataField
from sinr_viewer.geometry import Array, TriangleMesh

_MOST_VALUES = 500_000
_SURFACE_POINTS, _FIELD_POINTS = 10_000, 50_000


def errors_against(field: FieldLike, source: Any, **reading: Any) -> Errors:
    """The errors of `field`, posed as it is, against another field or whatever `read` accepts.

    Large data is sampled, with a seed.
    """
    if is_field(source) and not has_surface(source):
        return _errors_between(field, source)
    data = _as_data(source) if is_field(source) else read(source, **reading)
    require_comparable(field, data)
    if isinstance(data, Values):
        return value_errors(field, data.some(_MOST_VALUES))
    if isinstance(data, Shape) and isinstance(data.surface, TriangleMesh):
        return _mesh_errors(field, data.surface)
    return shape_errors(field, data.points[:: len(data.points) // _SURFACE_POINTS + 1])


def is_field(source: Any) -> TypeGuard[FieldLike]:
    return hasattr(source, "quantities") and hasattr(source, "latent")


def _as_data(shape: FieldLike) -> Dataset:
    mesh = _mesh_of(shape)
    return read(mesh.vertices, faces=mesh.faces if len(mesh.faces) else None, name=shape.about.name)


def _errors_between(field: FieldLike, other: FieldLike) -> Errors:
    """At random places and times that both cover."""
    pair, errors = difference(field, other).source, {}
    points, span, rng = pair.random_points(_FIELD_POINTS, 0), pair.about.time_range, np.random.default_rng(0)
    times = rng.choice(pair.moments or np.linspace(*span, 33), len(points)) if span else np.zeros(len(points))
    for name, channel in pair.channels.items():
        if (known := pair.covers(points, times, name)).any():
            at = points[known], times[known]
            found, gaps = (v[name].reshape(known.sum(), -1) for v in (field(*at), pair.values_at(*at, [name])))
            errors[name] = figures_between(found, found - gaps, channel.unit, np.sqrt((found - gaps).var(0).sum()))
    return errors


def value_errors(field: FieldLike, data: Rows) -> Errors:
    """Of the channels that both have."""
    shared = _shared(field, data.channels)
    values, errors = field(data.points, data.times, channels=shared), {}
    for name in shared:
        truth = data.values[:, channel_columns(data.channels)[name]].astype(np.float64)
        found, truth = values[name].reshape(truth.shape)[known := finite_rows(truth)], truth[known]
        if len(truth):
            errors[name] = figures_between(found, truth, data.channels[name].unit, np.sqrt(truth.var(axis=0).sum()))
    return errors


def figures_between(found: Array, truth: Array, unit: str, variation: float) -> Figures:
    """An error is the length of the difference. `mse` averages over components too.

    The `variation` is the RMS error of the best constant. Data that has none is judged by its size.
    """
    figures, size = figures_of(np.linalg.norm(found - truth, axis=1), unit), np.abs(truth).max()
    figures["mse"] = figures["rms"] ** 2 / truth.shape[1]
    figures["relative_rms"] = float(figures["rms"] / (variation if variation > 1e-12 * size else size or 1))
    return figures


def error_field(field: FieldLike, data: Dataset) -> DataField:
    """The fit minus the data. It is taken at the data's nodes, so that no error of interpolation is in it."""
    assert isinstance(data, Values)
    names, formula = _shared(field, data.channels), data.formula

    def gaps(points: Array, times: Any, truth: Mapping[str, Array]) -> dict[str, Array]:
        found = field(points, times, channels=names)
        return {name: found[name].reshape(truth[name].shape) - truth[name] for name in names}

    frames = tuple(
        Frame(frame.domain, gaps(frame.domain.nodes(), frame.domain.times if time is None else time, frame.arrays))
        for frame, time in zip(data.frames, data.moments or [None], strict=True)
    )
    exact = (lambda points, times: gaps(points, times, formula(points, times))) if formula else None
    return replace(data.only(names), frames=frames, formula=exact, pictures=()).as_field()


def require_comparable(field: FieldLike, data: Dataset) -> None:
    if not isinstance(data, Values):
        if not has_surface(field):
            raise InputError(f"{data.about.name}: is a {data.kind}, but {field.about.name} has no surface.")
    elif not _shared(field, data.channels):
        raise InputError(
            f"{data.about.name}: holds {data.dim}D {', '.join(map(repr, data.channels))}, but {field.about.name} is a "
            f"{field.latent.dim}D field of {', '.join(field.channels)}."
        )


def _shared(field: FieldLike, channels: Mapping[str, Channel]) -> list[str]:
    return [name for name, own in channels.items() if name in field.channels and field.channels[name].type == own.type]


def shape_errors(field: FieldLike, points: Array) -> Errors:
    """The distances from points of the true surface to the field's mesh."""
    return {"surface": _surface_figures(field, _mesh_of(field), points)}


def _mesh_of(field: FieldLike) -> TriangleMesh:
    # Without a distance the whole support is evaluated, and such a field has no fine detail to show.
    return surface(field, None if "distance" in field.channels else 96)


def _surface_figures(field: FieldLike, mesh: TriangleMesh, points: Array) -> Figures:
    if not len(mesh.faces):
        return {"count": 0, "unit": field.about.position_unit}
    return figures_of(distances_to(mesh.vertices, mesh.faces, points), field.about.position_unit)


def _mesh_errors(field: FieldLike, truth: TriangleMesh) -> Errors:
    """Chamfer distance is the mean of the two mean point-to-surface distances, over the true box's diagonal."""
    mesh, (points, faces) = _mesh_of(field), points_on(truth, _SURFACE_POINTS)
    figures = _surface_figures(field, mesh, points)
    if len(mesh.faces):
        back = distances_to(truth.vertices, truth.faces, points_on(mesh, _SURFACE_POINTS)[0])
        figures["chamfer"] = float((figures["mean"] + back.mean()) / 2 / np.linalg.norm(np.ptp(truth.vertices, axis=0)))
        figures["area_ratio"] = mesh.area / truth.area
    true, found = truth.crosses(faces), field(points, channels=["normal"])["normal"]
    angles = np.arctan2(np.linalg.norm(np.cross(true, found), axis=1), (true * found).sum(axis=1))
    return {"surface": figures, "normal": figures_of(np.degrees(angles), "°")}


def figures_of(lengths: Array, unit: str) -> Figures:
    return {
        "count": len(lengths),
        "unit": unit,
        "mean": float(lengths.mean()),
        "median": float(np.median(lengths)),
        "rms": float(np.sqrt((lengths**2).mean())),
        "max": float(lengths.max()),
    }


def describe_errors(errors: Errors, title: str) -> str:
    """One line for each channel."""
    extras = {
        "mse": "MSE {:.2g}",
        "relative_rms": "RMS over the data's variation {:.2g}",
        "rms_over_size": "RMS over the data's RMS {:.2g}",
        "chamfer": "Chamfer {:.2g} of the diagonal",
        "area_ratio": "area {:.3f} × the true one",
    }
    lines = []
    for name, figures in errors.items():
        if not figures["count"]:
            lines.append(f"{name}: none has formed yet; fit for longer")
            continue
        sizes = "mean {mean:.3g}, median {median:.3g}, RMS {rms:.3g}, largest {max:.3g} {unit}".format(**figures)
        more = [text.format(figures.get(key)) for key, text in extras.items() if key in figures]
        lines.append(f"{name}: " + "; ".join([f"{sizes.strip()} at {figures['count']:,} points", *more]))
    return "\n  ".join([f"{title}:", *lines])


def describe_fit(report: FitReport) -> str:
    """The two errors that a fit stored, and what else it has to tell."""
    titled = {
        "On data that was withheld": report.withheld,
        "On the training data, which in the end is all of it": report.final,
    }
    if report.withheld and all(report.final.get(name) == errors for name, errors in report.withheld.items()):
        titled = {"On the training mesh, at points that were withheld from the fit": report.final}
    lines = ["The fit was stopped early."] * report.stopped
    lines += [f"It is a {report.data}."] * (report.recipe == "forecast")
    lines += ["Its velocity is 0 on its walls."] * report.walls
    lines += [f"It repeats along {axis} with a period of {side:.8g}." for axis, side in report.periods.items()]
    lines += [f"It is smoothed over {report.smoothing:.2g} spacings of the data."] * bool(report.smoothing)
    lines += [describe_errors(errors, title) for title, errors in titled.items() if errors]
    lines += [
        f"The encoder finds the frame of {name} to {angle:.2g}°." for name, angle in report.encoder.degrees.items()
    ]
    lines += [
        f"{name} is symmetric, so no frame can follow a cloud of it. Align searches instead."
        for name in report.encoder.symmetric
    ]
    lines += [
        f"The frame of {name} is too plain or too symmetric for the encoder to tell its pose."
        for name in report.encoder.featureless
    ]
    lines += report.warnings
    return "\n".join(lines)
