"""Giving arrays their field types: those that a user declares, or else those that leave no doubt."""

import dataclasses
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from sinr_viewer.data.dataset import Dataset, Samples
from sinr_viewer.errors import InputError
from sinr_viewer.geometry import Array, FieldType
from sinr_viewer.geometry.type_names import names_of_size, type_named
from sinr_viewer.model import Channel
from sinr_viewer.model.network import channel_columns

Declaration = str | FieldType
Types = Declaration | Mapping[str, Declaration] | None

# How programs order the six numbers of a symmetric tensor.
ORDERS = {
    "vtk": "xx,yy,zz,xy,yz,xz",
    "voigt": "xx,yy,zz,yz,xz,xy",
    "fsl": "xx,xy,xz,yy,yz,zz",
    "ants": "xx,xy,yy,xz,yz,zz",
    "mrtrix": "xx,yy,zz,xy,xz,yz",
}


@dataclass(frozen=True)
class Untold(FieldType):
    """In place of a type, until `declared`: `count` numbers, at points that span these `axes` of the file's own.

    `usual` is a declaration that the file's format implies, if it does.
    """

    count: int = 1
    axes: str = "xyz"
    usual: str = ""

    @property
    def size(self) -> int:
        return self.count


def declared(data: Dataset, types: Types) -> Dataset:
    """The data with each channel in its type. One type alone is for the only channel."""
    if not isinstance(data, Samples):
        if types:
            raise InputError(f"{data.about.name}: is a {data.kind}, whose channels' types are fixed.")
        return data
    if not types and not any(isinstance(channel.type, Untold) for channel in data.channels.values()):
        return data
    wanted = _by_channel(data, types)
    if wanted.keys() - data.channels.keys():
        data = _cut_up(data, wanted)
    channels, converters, notes = {}, [], []
    for name, columns in channel_columns(data.channels).items():
        channel, convert, note = _typed(data, name, data.values[:, columns], wanted.get(name))
        channels[name] = channel
        converters.append((convert, columns))
        notes += [note] * bool(note)

    def converted(values: Array) -> Array:
        return np.column_stack([convert(values[:, columns]) for convert, columns in converters])

    formula = data.formula
    return dataclasses.replace(
        data,
        kind=data.kind if formula else f"{data.dim}D field",
        channels=channels,
        values=converted(data.values),
        between=data.between and (data.between[0], converted(data.between[1])),
        formula=formula and (lambda points, times: converted(formula(points, times))),
        notes=(*data.notes, *notes),
    )


def parse_types(texts: list[str]) -> Types:
    """From "TYPE" or from "NAME=TYPE", as the command line and the window take them."""
    pairs = [text.rpartition("=")[::2] for text in texts if text.strip()]
    if len(pairs) > 1 and not all(name for name, _ in pairs):
        raise InputError("Several types need their arrays' names, as in pressure=scalar.")
    return {name.strip(): kind for name, kind in pairs} if pairs and pairs[0][0] else pairs[0][1] if pairs else None


def _by_channel(data: Samples, types: Types) -> dict[str, Declaration]:
    if types is None or isinstance(types, Mapping):
        return dict(types or {})
    if len(data.channels) > 1:
        raise InputError(
            f"{data.about.name}: has several channels, so a type needs a name: {', '.join(data.channels)}."
        )
    return dict.fromkeys(data.channels, types)


def _cut_up(data: Samples, wanted: dict[str, Declaration]) -> Samples:
    """The only array takes the declared name, or is cut into the declared channels, side by side."""
    first, *others = data.channels.values()
    kinds = [first.type] if len(wanted) == 1 else [type_named(kind, data.dim) for kind in wanted.values()]
    if others or sum(kind.size for kind in kinds) != first.type.size:
        raise InputError(f"{data.about.name}: its channels are {', '.join(data.channels)}, not {', '.join(wanted)}.")
    return dataclasses.replace(
        data, channels={name: Channel(kind, first.unit) for name, kind in zip(wanted, kinds, strict=True)}
    )


def _typed(
    data: Samples, name: str, values: Array, given: Declaration | None
) -> tuple[Channel, Callable[[Array], Array], str]:
    """The channel, the map from the stored numbers to its values, and what to tell the user."""
    old, dim, count = data.channels[name], data.dim, values.shape[1]
    untold = old.type if isinstance(old.type, Untold) else Untold(dim, count=count, axes="xyz"[:dim])
    if (given is None and untold is not old.type) or old.positive:
        return old, lambda stored: stored, ""
    side = round(count**0.5)
    is_symmetric = side**2 == count > 1 and np.allclose(
        *(square := values.reshape(-1, side, side), square.mT), 0, 1e-5 * np.abs(values).max()
    )
    chosen = given or (untold.usual if is_symmetric or ":" in untold.usual else "")
    word, _, order = chosen.lower().replace(" ", "").partition(":") if isinstance(chosen, str) else (chosen, "", "")
    kind = type_named(word, dim) if word else None
    if kind and kind.symmetric and side**2 == count > 1:
        if not is_symmetric:
            raise InputError(
                f"{data.about.name}: '{name}' is not symmetric. Its type may be {_choices(count, dim, 'tensor(')}."
            )
        order = ",".join(
            a + b for a in ("xyz" if side == 3 else untold.axes) for b in ("xyz" if side == 3 else untold.axes)
        )
    picks = entries_of(ORDERS.get(order, order), count, untold.axes) if kind and kind.symmetric else None
    if kind is None or (picks is None if kind.symmetric else kind.size != count or bool(order)):
        problem = f"do not make a '{given}'" if given else "could be of several types, or in several orders"
        raise InputError(
            f"{data.about.name}: the {count} numbers of '{name}' {problem}. Declare one of these with --type "
            f"(types= in Python): {_choices(count, dim)}."
        )
    said = f"'{name}' was read as {chosen}" + (f" ({ORDERS[order]})" if order in ORDERS else "")
    note = said + "." if given else said + ". If that is wrong, declare its --type."
    channel = Channel(kind, old.unit, positive=word == "diffusion")
    return (
        channel,
        lambda stored: stored if picks is None else stored[:, picks],
        note if isinstance(chosen, str) else "",
    )


def entries_of(order: str, count: int, axes: str) -> list[int] | None:
    """Where each entry of the matrix is stored, or None if the order does not tell."""
    stored = ["".join(sorted(part)) for part in order.split(",")]
    needed = ["".join(sorted(a + b)) for a in axes for b in axes]
    return [stored.index(entry) for entry in needed] if len(stored) == count and set(needed) <= set(stored) else None


def _choices(count: int, dim: int, start: str = "") -> str:
    names = [name for name in names_of_size(count, dim) if name.startswith(start)]
    names += [f"tensor:{name} ({order})" for name, order in ORDERS.items() if count == 6]
    names += ["tensor:xx,yy,xy", "tensor:xx,xy,yy"] * (count == 3 and dim == 2)
    return "; ".join(names) or "several types side by side, each with a name"
