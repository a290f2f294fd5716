"""From what a reader gave to a dataset of values: typed channels, with their gaps found and counted."""

from collections import Counter
from dataclasses import replace

import numpy as np

from sinr_viewer.data.cleaning.fills import without_fill_values
from sinr_viewer.data.cleaning.outliers import wild_vectors
from sinr_viewer.data.contents import Contents, Options, Part
from sinr_viewer.data.curving import declared_along, on_mesh
from sinr_viewer.data.dataset import Dataset
from sinr_viewer.data.declaring import Plan
from sinr_viewer.data.geography import on_globe
from sinr_viewer.data.meaning import interpret
from sinr_viewer.data.values import Frame, Values, finite_rows
from sinr_viewer.errors import InputError

_WILD = "wild (far from their neighbours)"


def assembled(contents: Contents, options: Options) -> tuple[Values, list[Plan]]:
    about, first, nature = contents.about, contents.parts[0], options.nature or contents.nature
    dim, axes = first.domain.dim, about.plane.axes if about.plane else "xyz"[: first.domain.dim]
    for key in set(options.select or ()) - set(contents.selected):
        raise InputError(f"{about.name}: has no further dimension '{key}' to select from.")
    # Whether a part is out of the plane shows best in the last frame: a simulation often starts from rest.
    meaning = interpret(about.name, contents.parts[-1].variables, axes, options, literal=contents.literal)
    dropped, unused = Counter(contents.dropped), {**contents.unused, **meaning.unused}
    is_filtered = (
        nature == "measured" and meaning.plans[0].name == "velocity" and not (options.keep_outliers or contents.literal)
    )
    frames = tuple(
        _frame(part, meaning.plans, dropped, fills=not contents.literal, filtered=is_filtered)
        for part in contents.parts
    )
    channels = {plan.name: plan.channel for plan in meaning.plans}
    main = meaning.plans[0].channel.type
    if not any(frame.domain.valid_count for frame in frames):
        reasons = "; ".join(f"{count:,} {why}" for why, count in dropped.items() if count)
        raise InputError(f"{about.name}: holds no valid {'vector' if main.rank == 1 else 'value'} ({reasons}).")
    for name in list(channels)[1:]:
        if not any(frame.domain_of(name).valid_count for frame in frames):
            unused[name] = "no valid value"
            del channels[name]
    moments = tuple(float(part.time or 0) for part in contents.parts) if len(frames) > 1 else ()
    span = moments or (() if first.domain.times is None else first.domain.times)
    about = replace(
        about,
        time_range=(float(np.min(span)), float(np.max(span))) if len(span) else None,
        time_unit=about.time_unit * bool(len(span)),
        y_down=about.y_down if options.y_down is None else options.y_down,
    )
    if about.y_down and dim == 3:
        raise InputError(f"{about.name}: is 3D, and only in 2D can y point down.")
    notes = [f"The data is one flat layer, so it is read as 2D, along {axes[0]} and {axes[1]}."] * bool(about.plane)
    notes += ["Wild vectors can be kept: --keep-outliers (keep_outliers=True in Python)."] * bool(dropped[_WILD])
    values = Values(
        kind=contents.kind or f"{dim}D {dict(enumerate(('scalar', 'vector'))).get(len(main.shape), 'tensor')} field",
        about=about,
        frames=frames,
        moments=moments,
        channels=channels,
        nature=nature,
        axes=contents.axes,
        pictures=contents.pictures,
        patches=contents.patches,
        dropped={reason: count for reason, count in dropped.items() if count},
        unused=unused,
        notes=tuple(dict.fromkeys([*contents.notes, *notes, *meaning.notes])),
    )
    return values, meaning.plans


def _frame(part: Part, plans: list[Plan], dropped: Counter[str], *, fills: bool, filtered: bool) -> Frame:
    arrays, domain, main = {plan.name: plan.take(part.variables) for plan in plans}, part.domain, plans[0].name

    def drop(bad: np.ndarray, reason: str) -> None:
        nonlocal domain
        before, domain = domain.valid_count, domain.without(bad)
        dropped[reason] += before - domain.valid_count

    drop(~finite_rows(arrays[main]), "missing or not finite")
    for name in arrays if fills else ():
        arrays[name], found = without_fill_values(arrays[name])
        if found and name == main:
            drop(~finite_rows(arrays[main]), f"fill values ({', '.join(f'{value:g}' for value in found)})")
    if filtered and domain.times is None:
        wild = np.zeros(domain.count, dtype=bool)
        wild[wild_vectors(domain, arrays[main])] = True
        drop(wild, _WILD)
    frame = Frame(domain, arrays)
    for name in list(arrays)[1:]:
        dropped[f"missing in {name} alone"] += domain.valid_count - frame.domain_of(name).valid_count
    return frame


def _placed(contents: Contents, options: Options) -> Values:
    """On the globe or on their mesh, if they have one place there at all times."""
    first = contents.parts[0].domain
    if options.flat or not ((contents.geographic and first.dim == 2) or contents.faces is not None):
        return assembled(contents, options)[0]
    if first.times is not None or not all(p.domain is first or p.domain.lies_as(first) for p in contents.parts):
        note = (
            "Its points move, so it is not put on a surface."
            + " Longitude is x, and latitude is y." * contents.geographic
        )
        return assembled(replace(contents, notes=(*contents.notes, note)), options)[0]
    if contents.geographic:
        return on_globe(*assembled(contents, options), contents)
    contents, options, kinds = declared_along(contents, options)
    return on_mesh(*assembled(contents, options), contents, kinds)


def finished(found: Contents | Dataset, options: Options) -> Dataset:
    """A shape is finished already, and has nothing to choose."""
    if isinstance(found, Contents):
        return _placed(found, options)
    if options.types:
        raise InputError(f"{found.about.name}: is a {found.kind}, whose channels' types are fixed.")
    if options.array or options.select:
        raise InputError(f"{found.about.name}: is a {found.kind}, which has no arrays to choose from.")
    if options.nature or options.y_down:
        raise InputError(f"{found.about.name}: is a {found.kind}, and 'nature' and 'y_down' apply to values.")
    return found
