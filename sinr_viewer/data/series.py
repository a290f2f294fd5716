"""Several files as one dataset: a series in time, or arrays of one grid that were saved apart."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from itertools import pairwise
from pathlib import Path

import numpy as np

from sinr_viewer.data.contents import Contents, Part
from sinr_viewer.data.guards import require_at_most
from sinr_viewer.errors import InputError, NoSeries

_NUMBER = re.compile(r"((?:(?<=[_=/\\ t])-)?\d+(?:[.,]\d+)?(?:[eE][-+]\d+)?)")
_LISTED = 6  # Files whose times the summary shows.


def combined(paths: Sequence[Path], files: Sequence[Contents], time_step: float | None) -> Contents:
    """Files with arrays in common are a series. Those with none in common are laid over each other."""
    groups: list[list[int]] = []
    for index, file in enumerate(files):
        alike = (
            group for group in groups if files[group[0]].parts[0].variables.keys() & file.parts[0].variables.keys()
        )
        if (group := next(alike, None)) is None:
            groups.append(group := [])
        group.append(index)
    series = [_series([paths[k] for k in group], [files[k] for k in group], time_step) for group in groups]
    return series[0] if len(series) == 1 else _overlaid(series)


def times_in_names(paths: Sequence[Path], step: float | None) -> list[float]:
    """By the number that differs between the names or the folders. With no such number, the given order holds.

    A decimal is the time itself. Whole numbers count frames from the first, and dates such as 20240131 count days.
    """
    split = [_NUMBER.split(str(path.absolute()).lower()) for path in paths]
    columns = (
        list(zip(*(parts[1::2] for parts in split), strict=True))
        if len({tuple(parts[::2]) for parts in split}) == 1
        else []
    )
    varying = [(texts, [float(text.replace(",", ".")) for text in texts]) for texts in columns if len(set(texts)) > 1]
    decimals = [values for texts, values in varying if not all(text.lstrip("-").isdigit() for text in texts)]
    if len(decimals) == 1 and len(set(decimals[0])) == len(paths):
        return decimals[0]
    counts = np.arange(len(paths))
    if len({tuple(np.subtract(values, values[0])) for _, values in varying}) == 1 and not decimals:
        texts, counts = varying[0][0], np.array(varying[0][1])
        if all(re.fullmatch(r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])", text) for text in texts):
            counts = np.array([date(int(t[:4]), int(t[4:6]), 1).toordinal() + int(t[6:]) for t in texts])
    elif varying:
        counts = np.lexsort([values for _, values in varying[::-1]]).argsort()
    return [float(count - counts.min()) * (step or 1) for count in counts]


def natural(path: Path) -> list[tuple[str, int]]:
    """A key that puts 'run2' before 'run10'."""
    return [(text, int(digits or -1)) for text, digits in re.findall(r"(\D*)(\d*)", str(path).lower())]


def _series(paths: list[Path], files: list[Contents], time_step: float | None) -> Contents:
    first = files[0]
    shared = [name for name in first.parts[0].variables if all(name in p.variables for f in files for p in f.parts)]
    if len(files) == 1 and len(first.parts) == 1:
        return first
    require_at_most(first.about.name, sum(part.domain.count for file in files for part in file.parts), "nodes")
    for file in files:
        if (layout := _layout(file, shared)) != _layout(first, shared) or not shared:
            raise NoSeries(
                f"{file.about.name}: cannot be in one series with {first.about.name}: "
                f"their columns or units differ ({layout}; {_layout(first, shared)})."
            )
    timed = [(part.time, file.about.name, part) for file in files for part in file.parts]
    own, notes = [time for time, _, _ in timed], []
    if len(timed) == len(files) and (None in own or len(set(own)) < len(own)):
        timed = [
            (time, name, part) for time, (_, name, part) in zip(times_in_names(paths, time_step), timed, strict=True)
        ]
        files = [replace(file, about=replace(file.about, time_unit="")) for file in files]
    elif len(files) > 1 and _counts_frames(files):
        timed = [(k * (time_step or 1), name, part) for k, (_, name, part) in enumerate(_in_order(paths, files))]
    elif None in own:
        timed = [(k * (time_step or 1), name, part) for k, (_, name, part) in enumerate(timed)]
    elif time_step is not None:
        notes.append("The data has its own times, so the time step is not used.")
    timed.sort(key=lambda entry: entry[0] or 0)
    for (time, name, _), (later, other, _) in pairwise(timed):
        if time == later:
            raise InputError(f"{other}: has values for the time {time:g}, and so has {name}. Give each time once.")
    shown = [f"{name} at {time:.10g}" for time, name, _ in timed]
    shown[_LISTED - 1 : -1] = ["…"] * (len(shown) > _LISTED)
    lacking = {
        name: "not at every time" for file in files for p in file.parts for name in p.variables if name not in shared
    }
    whole = _merged(files, [Part(p.domain, {name: p.variables[name] for name in shared}, time) for time, _, p in timed])
    return replace(
        whole,
        about=replace(whole.about, name=timed[0][1] + f" and {len(files) - 1} more" * (len(files) > 1)),
        unused={**whole.unused, **lacking},
        notes=(*whole.notes, *notes, *[f"Order: {', '.join(shown)}."] * (len(files) > 1)),
    )


def _counts_frames(files: list[Contents]) -> bool:
    """Whether several times in each file come with no times of their own."""
    return all(part.time is None for file in files for part in file.parts)


def _in_order(paths: list[Path], files: list[Contents]) -> list[tuple[None, str, Part]]:
    order = np.argsort(times_in_names(paths, None))
    return [(None, files[k].about.name, part) for k in order for part in files[k].parts]


def _layout(file: Contents, names: list[str]) -> str:
    about, part = file.about, file.parts[0]
    arrays = (
        f"{name} {part.variables[name].values.shape[1:] or ''}{part.variables[name].unit}".strip()
        for name in names or part.variables
    )
    place = f"along {about.plane.axes}" if about.plane else f"{part.domain.dim}D"
    return (
        f"{place} {about.position_unit}".strip()
        + f", {', '.join(arrays)}"
        + f", time in {about.time_unit}" * bool(about.time_unit)
    )


def _overlaid(series: list[Contents]) -> Contents:
    first = series[0]
    for other in series[1:]:
        pairs = list(zip(first.parts, other.parts, strict=False))
        if len(first.parts) != len(other.parts) or not all(
            a.time == b.time and a.domain.lies_as(b.domain) for a, b in pairs
        ):
            raise NoSeries(
                f"{other.about.name}: cannot be in one series with {first.about.name}: their columns differ "
                f"({_layout(other, [])}; {_layout(first, [])}), and so do their points or times."
            )
    parts = []
    for same in zip(*(each.parts for each in series), strict=True):
        domain = same[0].domain
        for part in same[1:]:
            domain = domain if part.domain.valid is None else domain.without(~part.domain.valid)
        parts.append(Part(domain, {name: v for part in same for name, v in part.variables.items()}, same[0].time))
    whole = _merged(series, parts)
    return replace(whole, about=replace(whole.about, name=" and ".join(each.about.name for each in series)))


def _merged(files: list[Contents], parts: list[Part]) -> Contents:
    return replace(
        files[0],
        parts=parts,
        pixels=None,
        patches={
            name: replace(patch, is_still=all(file.patches.get(name, patch).is_still for file in files))
            for name, patch in files[0].patches.items()
        },
        dropped=sum((Counter(file.dropped) for file in files), Counter()),
        unused={name: why for file in files for name, why in file.unused.items()},
        notes=tuple(dict.fromkeys(note for file in files for note in file.notes)),
        companions=tuple(path for file in files for path in file.companions),
    )
