"""`read`: from whatever a user has to a Dataset."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any, get_args

from sinr_viewer.data.calibrating import calibrated, retimed, time_step_of, timed
from sinr_viewer.data.contents import Contents, Options, Types
from sinr_viewer.data.dataset import Dataset
from sinr_viewer.data.shapes import Shape
from sinr_viewer.data.values import Nature, Values
from sinr_viewer.errors import InputError
from sinr_viewer.files import is_path


def read(
    source: Any,
    values: Any = None,
    *,
    name: str | None = None,
    array: str | Sequence[str] | None = None,
    types: Types = None,
    select: Mapping[str, Any] | None = None,
    time_step: float | str | None = None,
    calibration: str | None = None,
    over_time: str | None = None,
    y_down: bool | None = None,
    nature: Nature | None = None,
    keep_outliers: bool = False,
    convention: str | None = None,
    flat: bool = False,
    **given: Any,
) -> Dataset:
    """Read files or a folder; arrays; an xarray, pandas, trimesh or PyVista object; or a function over `bounds`.

    `array` narrows the arrays that are read, and `select` picks from a further dimension, as {"level": 500}.
    `types` declares a field type, or one for each name; in a file with arrays, those names pick the arrays.
    `time_step` is the time between frames that have no times, as 0.1 or "2 ms", and `calibration` the length of a
    pixel, as "0.05 mm". `over_time` gives the "mean", the "rms" fluctuation or the "reynolds" stress of a series.
    `nature` overrides the recipe, and `convention` says
    whose a flow PNG is. (N, d) points take `values` and perhaps `times`, or `faces`, or both, or `normals`. A Manifold
    takes `values`. With `flat`, longitude and latitude are plain x and y, and a mesh's arrays are scattered in space.

    >>> read([[0, 0], [1, 0], [0, 2], [1, 2]], [5, 6, 7, 8]).contents()
    '4 values of value'
    """
    step, time_unit = (None, "") if time_step is None else time_step_of(time_step)
    if nature not in (None, *get_args(Nature)):
        raise InputError(f"'nature' applies to values, and is one of: {', '.join(get_args(Nature))}.")
    if select is not None and not isinstance(select, Mapping):
        raise InputError(f"'select' takes a dimension and its value, as {{'level': 500}}, not {select!r}.")
    options = Options(
        array=array,
        types=types or None,
        select=select or None,
        time_step=None if isinstance(source, Dataset) else step,
        y_down=y_down,
        nature=nature,
        keep_outliers=keep_outliers,
        convention=convention,
        flat=flat,
    )
    given = {key: value for key, value in {"values": values, **given}.items() if value is not None}
    if isinstance(source, list | tuple) and not source:
        raise InputError("There is nothing to read: the list is empty.")
    if is_path(source) or (isinstance(source, list | tuple) and all(map(is_path, source))):
        from sinr_viewer.data.sources import read_files

        _require_none_of(given, "files")
        data = read_files(source if isinstance(source, list | tuple) else [source], options)
    elif isinstance(source, Dataset):
        _require_none_of(given, "a Dataset")
        data = source if options == Options() else _read_again(source, options)
    else:
        from sinr_viewer.data.readers.python import read_object

        data = read_object(source, given, name, options)
    if isinstance(data, Shape) and not (keep_outliers or isinstance(source, Dataset)):
        data = data.without_strays()
    data = retimed(data, step) if step and isinstance(source, Dataset) else data
    data = calibrated(data, calibration) if calibration else data
    data = timed(data, step) if step and time_unit else data
    later = {key: value for key, value in {"calibration": calibration, "time_step": time_step}.items() if value}
    data = replace(data, options={**data.options, **later}) if later else data
    if over_time:
        from sinr_viewer.data.over_time import over_time as reduced

        data = reduced(data.as_field(), over_time.lower())
    return data if name is None else replace(data, about=replace(data.about, name=name))


def _require_none_of(given: dict[str, Any], what: str) -> None:
    for keyword in given:
        raise InputError(f"'{keyword}' does not apply to {what}.")


def _read_again(data: Dataset, options: Options) -> Dataset:
    """With other types, fewer channels or another nature."""
    from sinr_viewer.data.assembling import assembled, finished
    from sinr_viewer.data.contents import Part, Variable

    _require_none_of({key: 1 for key in ("select", "convention", "flat") if asdict(options)[key]}, "a Dataset")
    if not isinstance(data, Values):
        return finished(data, options)
    if not (options.array or options.types):
        about = data.about if options.y_down is None else replace(data.about, y_down=options.y_down)
        return replace(data, about=about, nature=options.nature or data.nature)
    parts = [
        Part(frame.domain, {n: Variable(frame.arrays[n], c.unit, usual=c.type) for n, c in data.channels.items()}, time)
        for frame, time in zip(data.frames, data.moments or [None], strict=True)
    ]
    again, plans = assembled(Contents(about=data.about, parts=parts, nature=data.nature, literal=True), options)
    given = data.formula
    formula = given and (lambda x, t: {p.name: p.take({n: Variable(v) for n, v in given(x, t).items()}) for p in plans})
    return replace(
        data,
        frames=again.frames,
        channels={
            n: old if (old := data.channels.get(n)) and old.along and old.type == c.type else c
            for n, c in again.channels.items()
        },
        nature=again.nature,
        about=again.about,
        formula=formula,
        files=(),
    )
