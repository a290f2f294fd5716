"""How far a field is from data, in the data's units."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from sinr_viewer.data import Dataset, Mesh, Samples, read
from sinr_viewer.errors import InputError
from sinr_viewer.extract import Surface, has_surface, surface
from sinr_viewer.geometry import Array
from sinr_viewer.measure.chamfer import distances_to, points_on
from sinr_viewer.model import FieldLike
from sinr_viewer.model.network import channel_columns

# Figures by name, for each channel or for the "surface".
Errors = dict[str, dict[str, Any]]

_MOST_VALUES = 2_000_000
_SURFACE_POINTS = 10_000


def errors_against(field: FieldLike, source: Any, **reading: Any) -> Errors:
    """The errors of `field`, posed as it is, against whatever `read` accepts. Large data is sampled, with a seed."""
    data = read(source, **reading)
    require_comparable(field, data)
    if isinstance(data, Samples):
        return value_errors(field, data, _some(len(data.points), _MOST_VALUES))
    if isinstance(data, Mesh):
        return _mesh_errors(field, data)
    return shape_errors(field, data.points[_some(len(data.points), _SURFACE_POINTS)])


def _some(count: int, most: int) -> Array:
    return np.arange(count) if count <= most else np.random.default_rng(0).integers(count, size=most)


def value_errors(field: FieldLike, data: Samples, which: Array) -> Errors:
    """An error is the length of the difference. `mse` averages over points and components."""
    values = field(data.points[which], None if data.times is None else data.times[which], channels=data.channels)
    errors = {}
    for name, columns in channel_columns(data.channels).items():
        truth = data.values[which, columns].astype(np.float64)
        lengths = np.linalg.norm(values[name].reshape(truth.shape) - truth, axis=1)
        figures = _figures(lengths, data.channels[name].unit)
        size = float(np.sqrt((truth**2).sum(axis=1).mean()))
        mse = figures["rms"] ** 2 / truth.shape[1]
        errors[name] = figures | {"mse": mse, "relative_rms": figures["rms"] / size if size else 0.0}
    return errors


def require_comparable(field: FieldLike, data: Dataset) -> None:
    if not isinstance(data, Samples):
        if not has_surface(field):
            raise InputError(f"{data.about.name}: is a {data.kind}, but {field.about.name} has no surface.")
        return
    for name, channel in data.channels.items():
        if name not in field.channels or field.channels[name].type != channel.type:
            raise InputError(
                f"{data.about.name}: holds {data.dim}D '{name}', but {field.about.name} is a "
                f"{field.latent.dim}D field of {', '.join(field.channels)}."
            )


def shape_errors(field: FieldLike, points: Array) -> Errors:
    """The distances from points of the true surface to the field's mesh."""
    return {"surface": _surface_figures(field, _mesh_of(field), points)}


def _mesh_of(field: FieldLike) -> Surface:
    # Without a distance the whole support is evaluated, and such a field has no fine detail to show.
    return surface(field, None if "distance" in field.channels else 96)


def _surface_figures(field: FieldLike, mesh: Surface, points: Array) -> dict[str, Any]:
    if not len(mesh.faces):
        return {"count": 0, "unit": field.about.position_unit}
    return _figures(distances_to(mesh.vertices, mesh.faces, points), field.about.position_unit)


def _mesh_errors(field: FieldLike, data: Mesh) -> Errors:
    """Chamfer distance is the mean of the two mean point-to-surface distances, over the true box's diagonal."""
    truth, mesh = Surface(data.points, data.faces, data.points), _mesh_of(field)
    points, faces = points_on(data.points, data.faces, _SURFACE_POINTS)
    figures = _surface_figures(field, mesh, points)
    if len(mesh.faces):
        back = distances_to(data.points, data.faces, points_on(mesh.vertices, mesh.faces, _SURFACE_POINTS)[0])
        figures |= {"chamfer": float(figures["mean"] + back.mean()) / 2 / _diagonal(data)}
        figures |= {"area_ratio": mesh.area / truth.area}
    a, b, c = data.points[data.faces[faces].T]
    true, found = np.cross(b - a, c - a), field(points, channels=["normal"])["normal"]
    angles = np.arctan2(np.linalg.norm(np.cross(true, found), axis=1), (true * found).sum(axis=1))
    return {"surface": figures, "normal": _figures(np.degrees(angles), "°")}


def _diagonal(data: Dataset) -> float:
    return float(np.linalg.norm(np.ptp(data.bounds(), axis=0)))


def _figures(lengths: Array, unit: str) -> dict[str, Any]:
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
        "relative_rms": "RMS over the data's RMS {:.2g}",
        "chamfer": "Chamfer {:.2g} of the diagonal",
        "area_ratio": "area {:.3f} × the true one",
    }
    lines = []
    for name, figures in errors.items():
        if not figures["count"]:
            lines.append(f"{name}: none has formed yet; fit for longer")
            continue
        sizes = "mean {mean:.3g}, median {median:.3g}, RMS {rms:.3g}, largest {max:.3g} {unit}".format(**figures)
        more = [text.format(figures[key]) for key, text in extras.items() if key in figures]
        lines.append(f"{name}: " + "; ".join([f"{sizes.strip()} at {figures['count']:,} points", *more]))
    return "\n  ".join([f"{title}:", *lines])


def describe_fit(record: Mapping[str, Any]) -> str:
    """The two errors that a fit stored."""
    titles = {"withheld": "On data that was withheld", "final": "On the training data, which in the end is all of it"}
    parts = [describe_errors(record[key], title) for key, title in titles.items() if key in record]
    notes = ["The fit was stopped early."] if record.get("stopped") else []
    notes += [
        f"It repeats along {axis} with a period of {side:.8g}." for axis, side in record.get("periods", {}).items()
    ]
    encoder = record.get("encoder", {})
    parts += [
        f"The encoder finds the frame of {name} to {angle:.2g}°." for name, angle in encoder.get("degrees", {}).items()
    ]
    parts += [
        f"{name} is symmetric, so no frame can follow a cloud of it. Align searches instead."
        for name in encoder.get("symmetric", [])
    ]
    parts += [
        f"The frame of {name} is too plain or too symmetric for the encoder to tell its pose."
        for name in encoder.get("featureless", [])
    ]
    return "\n".join([*notes, *parts])
