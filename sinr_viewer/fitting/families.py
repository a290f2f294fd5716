"""A family's members. Each has its own latent, whose scalars s say which is meant."""

import dataclasses
from collections.abc import Mapping, Sequence

import numpy as np

from sinr_viewer.data import Dataset, Values
from sinr_viewer.errors import InputError
from sinr_viewer.fields import About, Errors
from sinr_viewer.geometry import Latent

MOST_MEMBERS = 16


def named_members(parts: Sequence[Dataset]) -> dict[str, Dataset]:
    if not 2 <= len(parts) <= MOST_MEMBERS:
        raise InputError(f"A family has from 2 to {MOST_MEMBERS} members, not {len(parts)}.")

    if all(isinstance(part, Values) for part in parts):  # They keep the channels that they all have.
        values = [part for part in parts if isinstance(part, Values)]
        shared = [name for name in values[0].channels if all(name in part.channels for part in values)]
        parts = [part.only(shared) for part in values] if shared else parts

    def kind(part: Dataset) -> object:
        if not isinstance(part, Values):
            return "shape"
        return part.channels, part.about.time_range, bool(part.moments), part.about.y_down

    for part in parts:
        if kind(part) != kind(parts[0]):
            raise InputError(
                f"{part.about.name}: cannot be in one family with {parts[0].about.name}. Members are all shapes, or "
                "all have the same channels, units and times."
            )
    names = [part.about.name for part in parts]
    return {
        name + f" ({k + 1})" * (names.count(name) > 1): part
        for k, (name, part) in enumerate(zip(names, parts, strict=True))
    }


def latents_of(members: Mapping[str, Dataset]) -> dict[str, Latent]:
    """In its own local coordinates, each member is centred and as large as the first. One alone is no family."""
    if len(members) == 1:
        return {}
    bounds = [part.box.bounds() if isinstance(part, Values) else part.bounds() for part in members.values()]
    sizes = [np.ptp(each, axis=0).max() for each in bounds]
    return {
        name: Latent(np.eye(len(box[0])) * size / sizes[0], box.mean(axis=0), scalars)
        for name, box, size, scalars in zip(members, bounds, sizes, np.eye(len(members)), strict=True)
    }


def by_member(errors: Mapping[str, Errors]) -> Errors:
    """In one table. In a family, each entry has its member's name."""
    return {f"{name}, " * (len(errors) > 1) + what: one for name, own in errors.items() for what, one in own.items()}


def about_of(members: Mapping[str, Dataset]) -> About:
    first, inputs = next(iter(members.values())), [file for part in members.values() for file in part.about.inputs]
    return dataclasses.replace(first.about, name=f"family of {len(members)}", inputs=tuple(inputs), frames=())
