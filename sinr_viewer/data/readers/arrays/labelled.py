"""xarray's arrays, laid out along their dimensions of space, time and components."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from sinr_viewer.data import names
from sinr_viewer.data.cleaning.flags import CERTAIN, without_flagged
from sinr_viewer.data.contents import Contents, Options, Part, Variable
from sinr_viewer.data.guards import require_at_most, require_memory
from sinr_viewer.data.meaning import main_array
from sinr_viewer.data.placing import parts_at
from sinr_viewer.data.readers.arrays.coordinates import (
    axis_of_variable,
    is_components,
    is_on_the_earth,
    space_of,
    times_of,
    with_bare_axes,
)
from sinr_viewer.errors import ChoiceNeeded, InputError
from sinr_viewer.fields import About
from sinr_viewer.geometry import Array


def labelled_contents(name: str, source: Any, options: Options) -> Contents:
    dataset = source if hasattr(source, "data_vars") else source.to_dataset(name=source.name or "value")
    dataset, selected, notes = _selected(name, dataset, options)
    coordinates = {
        str(key): axis for key, each in dataset.variables.items() if (axis := axis_of_variable(str(key), each, dataset))
    }
    arrays = {str(key): each for key, each in dataset.data_vars.items() if key not in coordinates}
    unused = {key: why for key, each in arrays.items() if (why := _why_unused(key, each))}
    arrays = {key: each for key, each in arrays.items() if key not in unused}
    main = arrays[_main(name, arrays, options)]
    # Of several coordinates for one axis, one along its own dimension goes before one that spans a curved grid.
    own = sorted(
        (key for key in coordinates if set(dataset[key].dims) <= set(main.dims)),
        key=lambda key: (not dataset[key].ndim, dataset[key].ndim),
    )
    axes = {coordinates[key]: dataset[key] for key in own[::-1] if dataset[key].ndim or coordinates[key] != "t"}
    axes = with_bare_axes(name, main, axes, notes)
    is_geographic = all(axis in axes and is_on_the_earth(axes[axis]) for axis in "xy")
    if is_geographic and "z" in axes and axes["z"].dims != axes["x"].dims:
        del axes["z"]
    time = axes.pop("t", None)
    if time is not None and time.dims == axes["x" if "x" in axes else "y"].dims:
        return _scattered_in_time(name, arrays, axes, time, unused, selected)
    space = space_of(name, axes, is_geographic, flat=options.flat)
    along = time.dims[0] if time is not None else None
    for dim in main.dims:
        if dim not in (*space.dims, along) and main.sizes[dim] > 1 and not is_components(main, str(dim)):
            raise _choose_along(name, dataset, str(dim), f"has the further dimension '{dim}'")
    count = main.sizes[along] if along else 1
    require_at_most(name, count * space.domain.count, "nodes")
    require_memory(name, 3 * sum(each.size * max(each.dtype.itemsize, 4) for each in arrays.values()))
    frames: list[dict[str, Variable]] = [{} for _ in range(count)]
    for key, each in arrays.items():
        rest = [str(dim) for dim in each.dims if dim not in (*space.dims, along) and each.sizes[dim] > 1]
        if not set(space.dims) <= set(each.dims) or not all(is_components(each, dim) for dim in rest):
            unused[key] = "on other dimensions"
            continue
        each = (
            each.sortby(rest[0])
            if len(rest) == 1 and rest[0] in each.coords and each[rest[0]].dtype.kind in "UO"
            else each
        )
        values = each.transpose(*[along] * (along in each.dims), *space.dims, ...).to_numpy()
        values = values.reshape(count if along in each.dims else 1, -1, int(np.prod([each.sizes[dim] for dim in rest])))
        for frame, cells in zip(
            frames, np.broadcast_to(values[:, space.rows], (count, space.domain.count, values.shape[2])), strict=True
        ):
            frame[key] = _variable(key, each, cells)
    times, time_unit, said = times_of(time) if time is not None else ([None], "", [])
    unit = "degrees" if is_geographic else str(next(iter(axes.values())).attrs.get("units", ""))
    contents = Contents(
        about=About(name, position_unit=unit, time_unit=time_unit, plane=space.plane),
        parts=[Part(space.domain, frame, moment) for frame, moment in zip(frames, times, strict=True)],
        unused=unused,
        notes=(*notes, *said, *["Longitude is x, and latitude is y."] * (is_geographic and options.flat)),
        geographic=is_geographic and (not space.plane or space.plane.axes == "xy"),
        curved_shape=space.curved_shape,
        selected=selected,
    )
    flagged = without_flagged(contents, CERTAIN)
    return contents if flagged is contents else replace(flagged, nature="measured")


def _why_unused(key: str, array: Any) -> str:
    if array.dtype.kind not in "fiub":
        return "text" if array.dtype.kind in "SUO" else "not real numbers"
    return "cell bounds" if re.search(r"_(bnds|bounds)$", key) else "" if array.size > 3 else "not in space"


def _main(name: str, arrays: dict[str, Any], options: Options) -> str:
    """Among those that were asked for, or else among those with the most dimensions."""
    if not arrays:
        raise InputError(f"{name}: holds no array of numbers beside its coordinates.")
    asked = [
        key
        for key in arrays
        if any(key.lower() in wanted.lower().replace(" ", "").split(",") for wanted in options.arrays)
    ]
    if asked:
        return asked[0]
    sketches = {
        key: _variable(
            key,
            each,
            np.full((1, int(np.prod([n for dim, n in each.sizes.items() if is_components(each, str(dim))]))), 0.5),
        )
        for key, each in sorted(arrays.items(), key=lambda pair: -pair[1].size)
    }
    return main_array(sketches, Options()) or next(iter(sketches))


def _variable(key: str, array: Any, values: Array) -> Variable:
    title = str(array.attrs.get("standard_name") or array.attrs.get("long_name") or "")
    usual, is_mask = "tensor" * (values.shape[1] in (4, 9)), names.key_of(key) in ("mask", "flag", "flags")
    return Variable(
        values[:, 0] if values.shape[1] == 1 else values,
        str(array.attrs.get("units", "")),
        title,
        usual,
        aside="its sense is not stated" * is_mask,
    )


def _selected(name: str, dataset: Any, options: Options) -> tuple[Any, tuple[str, ...], list[str]]:
    """By a coordinate's value, or by the index where there is none."""
    done, notes = list[str](), list[str]()
    for key, wanted in (options.select or {}).items():
        if dim := next((str(dim) for dim in dataset.dims if str(dim).lower() == key.lower()), None):
            labels = dataset[dim].to_numpy()
            try:
                hits = (
                    np.isclose(labels, float(wanted), 1e-6, 0)
                    if labels.dtype.kind in "fiu"
                    else labels == np.array(wanted).astype(labels.dtype)
                )
            except (ValueError, TypeError):
                hits = np.zeros(len(labels), dtype=bool)
            if not hits.any():
                raise _choose_along(name, dataset, dim, f"has no {dim} = {wanted}")
            dataset, done = dataset.isel({dim: int(hits.argmax())}), [*done, key]
            notes.append(f"It is taken at {dim} = {wanted}.")
    return dataset, tuple(done), notes


def _choose_along(name: str, dataset: Any, dim: str, problem: str) -> ChoiceNeeded:
    labels = [f"{label:.7g}" if isinstance(label, float) else str(label) for label in dataset[dim].to_numpy().tolist()]
    listed = ", ".join(labels[:40]) + ", …" * (len(labels) > 40)
    choices = {f"{dim} = {label}": {"select": {dim: label}} for label in labels}
    return ChoiceNeeded(
        f"{name}: {problem}.", f"Choose with --select {dim}=VALUE (select= in Python): {listed}.", choices
    )


def _scattered_in_time(
    name: str,
    arrays: dict[str, Any],
    axes: dict[str, Any],
    time: Any,
    unused: dict[str, str],
    selected: tuple[str, ...],
) -> Contents:
    """Rows, each with its own position and time."""
    times, unit, notes = times_of(time)
    variables = {
        key: _variable(key, each, each.transpose(*time.dims, ...).to_numpy().reshape(time.size, -1))
        for key, each in arrays.items()
        if time.dims[0] in each.dims
    }
    points = np.stack(
        [axes[a].to_numpy() if a in axes else np.zeros(time.size) for a in "xyz"[: 2 + ("z" in axes)]],
        axis=1,
        dtype=np.float64,
    )
    parts, plane, dropped = parts_at(name, points, variables, np.array(times, dtype=np.float64))
    unused |= {key: "on other dimensions" for key in arrays if key not in variables}
    return Contents(
        about=About(name, time_unit=unit, plane=plane),
        parts=parts,
        dropped=dropped,
        unused=unused,
        notes=tuple(notes),
        selected=selected,
    )
