"""What a reader is asked and what it gives: named arrays on a domain, before anything is made of their meaning."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sinr_viewer.data.dataset import Dataset
from sinr_viewer.data.values import Nature, Patch
from sinr_viewer.domains.base import Domain
from sinr_viewer.fields import About, Picture
from sinr_viewer.geometry import Array, FieldType

Declaration = str | FieldType
Types = Declaration | Mapping[str, Declaration] | None


@dataclass(frozen=True, kw_only=True)
class Options:
    """The user's choices. `read` says what each means."""

    array: str | Sequence[str] | None = None
    types: Types = None
    select: Mapping[str, Any] | None = None
    time_step: float | None = None
    y_down: bool | None = None
    nature: Nature | None = None
    keep_outliers: bool = False
    convention: str | None = None
    flat: bool = False

    @property
    def arrays(self) -> list[str]:
        """The names that narrow what is read."""
        given = [self.array] if isinstance(self.array, str) else list(self.array or ())
        return given or (list(self.types) if isinstance(self.types, Mapping) else [])

    @property
    def declaration(self) -> str:
        """The first declared type, in lower case."""
        first = next(iter(self.types.values()), "") if isinstance(self.types, Mapping) else self.types
        return str(first or "").lower().replace(" ", "")


@dataclass(frozen=True, eq=False)
class Variable:
    """(N,) or (N, k) `values`, with what the file says of them.

    `title` is a longer name. `usual` is the type that the format implies, and nothing can change it once it is
    `settled`. One that is `active` is the one that the file puts first. `aside` says why it is not a channel unless
    it is asked for.
    """

    values: Array
    unit: str = ""
    title: str = ""
    usual: Declaration = ""
    settled: bool = False
    active: bool = False
    aside: str = ""


@dataclass(frozen=True, eq=False)
class Part:
    """What a file has for one time."""

    domain: Domain
    variables: Mapping[str, Variable]
    time: float | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Contents:
    """The `parts`, and the account that goes into the Dataset.

    `literal` names are the channels' own, and nothing is read into them. `companions` are the further files that it
    was read from. A photograph has its `pixels`, so that it can serve as a flow's frame.

    In `geographic` parts, x and y are a longitude and a latitude. Their points may be a grid of a `curved_shape`.
    Points of a surface have `faces`, and those of a manifold have its `frames` too.
    """

    about: About
    parts: Sequence[Part]
    nature: Nature = "simulated"
    kind: str = ""
    literal: bool = False
    dropped: Mapping[str, int] = field(default_factory=dict)
    unused: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    companions: tuple[Path, ...] = ()
    selected: tuple[str, ...] = ()
    pixels: Array | None = None
    pictures: tuple[Picture, ...] = ()
    axes: Array | None = None
    geographic: bool = False
    curved_shape: tuple[int, ...] = ()
    faces: Array | None = None
    frames: Array | None = None
    patches: Mapping[str, Patch] = field(default_factory=dict)


# A reader gives a shape as a finished Dataset, because a shape has no arrays to interpret.
Reader = Callable[[Path, Options], Contents | Dataset]
