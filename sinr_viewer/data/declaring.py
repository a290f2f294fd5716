"""Giving an array its field type: the one that a user declares, or else one that leaves no doubt."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from sinr_viewer.data.contents import Declaration, Types, Variable
from sinr_viewer.data.names import is_axial
from sinr_viewer.errors import ChoiceNeeded, InputError
from sinr_viewer.fields import Channel
from sinr_viewer.geometry import Array, FieldType
from sinr_viewer.geometry.type_names import names_of_size, type_named

# How programs order the six numbers of a symmetric tensor.
ORDERS = {
    "vtk": "xx,yy,zz,xy,yz,xz",
    "voigt": "xx,yy,zz,yz,xz,xy",
    "fsl": "xx,xy,xz,yy,yz,zz",
    "ants": "xx,xy,yy,xz,yz,zz",
    "mrtrix": "xx,yy,zz,xy,xz,yz",
}
Columns = tuple[tuple[str, int], ...]  # Each is an array's name, and one of its columns.


class UnclearType(ChoiceNeeded):
    """An array whose type has to be declared."""


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """Columns that may become one channel. If their names tell, `components` are their axes, and `stem` is the rest."""

    name: str
    columns: Columns
    components: tuple[str, ...] = ()
    stem: str | None = None
    unit: str = ""
    usual: Declaration = ""
    settled: bool = False
    active: bool = False
    aside: str = ""

    @classmethod
    def of(cls, name: str, variable: Variable) -> Candidate:
        columns = tuple((name, k) for k in range(variable.values.shape[1] if variable.values.ndim > 1 else 1))
        told = {key: getattr(variable, key) for key in ("unit", "usual", "settled", "active", "aside")}
        return cls(name=name, columns=columns, **told)


@dataclass(frozen=True)
class Plan:
    """A channel, and the columns that are its flattened value."""

    name: str
    channel: Channel
    columns: Columns

    def take(self, variables: Mapping[str, Variable]) -> Array:
        return _taken(self.columns, variables)


def parse_types(texts: list[str]) -> Types:
    """From "TYPE" or from "NAME=TYPE", as the command line and the window take them."""
    pairs = [text.rpartition("=")[::2] for text in texts if text.strip()]
    if len(pairs) > 1 and not all(name for name, _ in pairs):
        raise InputError("Several types need their arrays' names, as in pressure=scalar.")
    return {name.strip(): kind for name, kind in pairs} if pairs and pairs[0][0] else pairs[0][1] if pairs else None


def parse_select(texts: list[str]) -> dict[str, str] | None:
    """From "NAME=VALUE"."""
    pairs = [text.partition("=")[::2] for text in texts if text.strip()]
    for name, value in pairs:
        if not (name.strip() and value.strip()):
            raise InputError(f"--select takes a dimension and its value, as in level=500, not '{name}{value}'.")
    return {name.strip(): value.strip() for name, value in pairs} or None


def cut_up(source: str, only: Candidate, declared: Mapping[str, Declaration], dim: int) -> list[Candidate]:
    """The only array takes the declared name, or is cut into the declared channels, side by side."""
    if len(declared) == 1:
        return [replace(only, name=next(iter(declared)))]
    ends = np.cumsum([0, *(type_named(kind, dim).size for kind in declared.values())])
    if ends[-1] != len(only.columns):
        raise InputError(f"{source}: its channels are {only.name}, not {', '.join(declared)}.")
    return [
        Candidate(name=name, columns=only.columns[a:b], unit=only.unit)
        for name, a, b in zip(declared, ends, ends[1:], strict=False)
    ]


def suits(candidate: Candidate, declaration: Declaration, axes: str) -> bool:
    kind, count = _parsed(declaration, len(axes))[0], len(candidate.columns)
    return (
        count in (3, 4, 6, 9) and bool(candidate.usual or count > 3)
        if kind.symmetric
        else count in (kind.size, replace(kind, dim=3).size if kind.rank else 0)
    )


def plans_for(
    source: str, candidate: Candidate, variables: Mapping[str, Variable], axes: str, given: Declaration | None
) -> tuple[list[Plan], list[str]]:
    """Its channel, then any parts of it that are out of a 2D field's plane; and what to tell the user."""
    dim, count, name = len(axes), len(candidate.columns), candidate.name
    given = None if candidate.settled else given
    plain = {1: "scalar", dim: "vector", 3: "vector"}.get(count, "")
    chosen = (
        given or candidate.usual or ("pseudo-" * bool(plain and is_axial(name) and (count > 1 or dim == 2)) + plain)
    )
    kind, order = _parsed(chosen, dim) if chosen else (None, "")
    entries = _entries(candidate, kind, order, axes) if kind else None
    if (
        kind
        and entries
        and kind.symmetric
        and count in (4, 9)
        and {"xy", "yx", "xz", "zx", "yz", "zy"} & entries.keys()
    ):
        some = _taken(candidate.columns, variables)[:: len(variables[candidate.columns[0][0]].values) // 5000 + 1]
        gaps = [some[:, k] - some[:, entries.get(entry[::-1], k)] for entry, k in entries.items()]
        if np.nanmax(np.abs(gaps), initial=0) > 1e-5 * np.nanmax(np.abs(some), initial=0):
            raise _unclear(source, name, f"'{name}' is not symmetric", _choices(count, dim, "tensor("))
    if kind is None or entries is None:
        problem = f"do not make a '{given}'" if given else "could be of several types, or in several orders"
        raise _unclear(source, name, f"the {count} numbers of '{name}' {problem}", _choices(count, dim))
    is_positive = isinstance(chosen, str) and chosen.lower().startswith("diffusion")
    own = [_in(entries, entry, kind) for entry in _entry_names(kind, axes)]
    plans = [Plan(name, Channel(kind, candidate.unit, positive=is_positive), tuple(candidate.columns[k] for k in own))]
    notes = []
    if isinstance(chosen, str) and not candidate.settled and (given or (candidate.usual and not candidate.components)):
        said = f"'{name}' was read as {chosen}" + (f" ({ORDERS[order]})" if order in ORDERS else "")
        notes.append(said + ("." if given else ". If that is wrong, declare its --type."))
    outside = [
        plan for plan in _out_of_plane(candidate, kind, entries, axes) if np.nan_to_num(plan.take(variables)).any()
    ]
    if kind.odd and outside and not np.nan_to_num(plans[0].take(variables)).any():
        return [replace(outside[0], name=name if axes == "xy" else outside[0].name)], notes
    notes += [f"'{plan.name}' is the part of '{name}' that is out of the plane." for plan in outside]
    return plans + outside, notes


def entries_of(order: str, count: int, axes: str) -> list[int] | None:
    """Where each entry of a symmetric matrix is stored, or None if the order does not tell."""
    stored = ["".join(sorted(part)) for part in order.split(",")]
    needed = ["".join(sorted(a + b)) for a in axes for b in axes]
    return [stored.index(entry) for entry in needed] if len(stored) == count and set(needed) <= set(stored) else None


def _parsed(declaration: Declaration, dim: int) -> tuple[FieldType, str]:
    if isinstance(declaration, FieldType):
        return type_named(declaration, dim), ""
    word, _, order = declaration.lower().replace(" ", "").partition(":")
    return type_named(word, dim), order


def _entry_names(kind: FieldType, axes: str) -> list[str]:
    if not kind.rank:
        return [str(k) for k in range(kind.size)]
    return ["".join(axes[a] for a in index) for index in np.ndindex(*(len(axes),) * kind.rank)]


def _in(entries: Mapping[str, int], entry: str, kind: FieldType) -> int:
    return entries.get(entry, entries.get(entry[::-1], -1) if kind.symmetric else -1)


def _entries(candidate: Candidate, kind: FieldType, order: str, axes: str) -> dict[str, int] | None:
    """Which column each entry is in, or None if the columns do not make this type."""
    count = len(candidate.columns)
    stored = list(candidate.components) if kind.rank and not order else []
    if order:
        stored = ORDERS.get(order, order).split(",") if kind.symmetric else []
    elif not stored:
        stored = next(
            (each for each in (_entry_names(kind, axes), _entry_names(kind, "xyz")) if len(each) == count), []
        )
    entries = {entry: k for k, entry in enumerate(stored)}
    is_whole = all(_in(entries, entry, kind) >= 0 for entry in _entry_names(kind, axes))
    return entries if len(stored) == count and is_whole else None


def _out_of_plane(candidate: Candidate, kind: FieldType, entries: Mapping[str, int], axes: str) -> list[Plan]:
    """A vector's third component is a scalar. A tensor has a scalar across the plane, and a vector of shears."""
    if len(axes) == 3 or kind.rank not in (1, 2):
        return []
    (across,), name, plans = set("xyz") - set(axes), candidate.name, []
    wanted = {across * kind.rank: [across * kind.rank]}
    if kind.rank == 2:
        wanted[across] = [axis + across for axis in axes]
        wanted |= {} if kind.symmetric else {across + "_": [across + axis for axis in axes]}
    for suffix, parts in wanted.items():
        if min(rows := [_in(entries, part, kind) for part in parts]) >= 0:
            columns, size = tuple(candidate.columns[k] for k in rows), len(parts)
            channel = Channel(FieldType.vector(2) if size > 1 else FieldType(2, odd=kind.odd), candidate.unit)
            own = columns[0][0] if candidate.components and size == 1 else f"{name}_{suffix}"
            plans.append(Plan(own, replace(channel, completes=name * kind.symmetric), columns))
    return plans


def _taken(columns: Columns, variables: Mapping[str, Variable]) -> Array:
    """(N, k). An array that is taken whole is not copied."""
    arrays = {name: (values := variables[name].values).reshape(len(values), -1) for name, _ in columns}
    first = arrays[columns[0][0]]
    if columns == tuple((columns[0][0], k) for k in range(first.shape[1])):
        return first
    return np.stack([arrays[name][:, k] for name, k in columns], axis=1)


def _unclear(source: str, name: str, problem: str, choices: dict[str, str]) -> UnclearType:
    listed = "; ".join(choices) or "several types side by side, each with a name"
    return UnclearType(
        f"{source}: {problem}.",
        f"Declare one of these with --type (types= in Python): {listed}.",
        {label: {"types": {name: kind}} for label, kind in choices.items()},
    )


def _choices(count: int, dim: int, start: str = "") -> dict[str, str]:
    choices = {name: name for name in names_of_size(count, dim) if name.startswith(start)}
    choices |= {f"tensor:{name} ({order})": f"tensor:{name}" for name, order in ORDERS.items() if count == 6}
    return choices | {name: name for name in ("tensor:xx,yy,xy", "tensor:xx,xy,yy") if count == 3 and dim == 2}
