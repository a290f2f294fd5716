"""The types of a feature map's channels: a direct sum of `FieldType`s, and of two kinds that finite groups add."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache, cached_property
from hashlib import sha256
from itertools import groupby

import numpy as np
import torch
from torch import Tensor

from sinr_viewer.errors import InputError
from sinr_viewer.geometry import Array, FieldType
from sinr_viewer.geometry.groups import PlaneGroup
from sinr_viewer.geometry.type_names import type_named
from sinr_viewer.steerable.resampling import moved

MOST_CHANNELS = 8192
TRIVIAL, SIGN_FLIP, VECTOR = FieldType.scalar(2), FieldType(2, odd=True), FieldType.vector(2)


@dataclass(frozen=True)
class Regular:
    """A channel for each element h of a finite group. g moves the value of h to gh."""

    group: PlaneGroup

    @property
    def size(self) -> int:
        return len(self.group.elements())

    def rho(self, matrix: Array) -> Array:
        self.group.require(matrix)
        elements = self.group.elements()
        return (np.abs(elements[:, None] - matrix @ elements).max(axis=(2, 3)) < 1e-4).astype(float)


@dataclass(frozen=True)
class Alternating:
    """At the frequency N/2, a step of C_N or D_N only changes a sign, so the irreducible type has one channel."""

    wave: FieldType
    size = 1

    def rho(self, matrix: Array) -> Array:
        return self.wave.rho(matrix)[:1, :1].round()


Kind = FieldType | Regular | Alternating


def kind_named(name: str, group: PlaneGroup) -> Kind:
    """One of "trivial", "sign-flip", "regular", "irrep(k)", "pseudo-irrep(k)", or a 2D field's other types."""
    key = re.sub(r"[\s_-]", "", name.lower())
    if key == "regular":
        if group.turns is None:
            raise InputError(f"{group} is infinite, so it has no regular type. Use a sum of irrep(k), or C_N or D_N.")
        return Regular(group)
    if found := re.fullmatch(r"(pseudo)?irrep\((\d{1,2})\)", key):
        wave = FieldType(2, odd=bool(found[1]), frequency=int(found[2]))
        if group.turns and 2 * wave.frequency > group.turns:
            raise InputError(f"{group} has no {name}: its frequencies end at {group.turns // 2}.")
        return Alternating(wave) if 2 * wave.frequency == group.turns else wave
    try:
        return {"trivial": TRIVIAL, "signflip": SIGN_FLIP}.get(key) or type_named(name, 2)
    except InputError as error:
        raise InputError(f"{error} A steerable layer also takes trivial, sign-flip and regular.") from error


def type_names(group: PlaneGroup, most_frequency: int = 4) -> list[str]:
    """The group's irreducible types, each once, and its regular type."""
    top = group.turns // 2 if group.turns else most_frequency
    names = ["trivial", *["sign-flip"] * group.mirrors, *(f"irrep({k})" for k in range(1, top + 1))]
    return (
        names + [f"pseudo-irrep({top})"] * (group.mirrors and 2 * top == group.turns) + ["regular"] * bool(group.turns)
    )


def _name(kind: Kind) -> str:
    wave = kind.wave if isinstance(kind, Alternating) else kind
    if isinstance(wave, Regular):
        return "regular"
    usual = f"irrep({wave.frequency})" if wave.frequency else f"tensor({wave.upper},{wave.lower})"
    names = {TRIVIAL: "trivial", SIGN_FLIP: "sign-flip", VECTOR: "vector"}
    return names.get(wave, "multivector" if wave.multivector else "pseudo-" * wave.odd + usual)


@cache
def action_of(kind: Kind, group: PlaneGroup) -> tuple[float, ...]:
    """Types are the same, for a group, if they act in the same way: under C_4 a sign-flip is trivial."""
    return tuple((np.round([kind.rho(g) for g in group.generators()], 9) + 0.0).ravel().tolist())


def permutes(kind: Kind, group: PlaneGroup) -> bool:
    return set(action_of(kind, group)) <= {0, 1}


@dataclass(frozen=True, eq=False)
class Fields:
    """The fields of a feature map, in the order of its channels. `+` and `*` make direct sums.

    >>> hidden = Fields.of("C_8", "2 regular + irrep(1)") + 3 * Fields.of("C_8", "trivial")
    >>> str(hidden), hidden.size
    ('2 regular + irrep(1) + 3 trivial under C_8', 21)
    """

    group: PlaneGroup
    kinds: tuple[Kind, ...]

    def __post_init__(self) -> None:
        for kind in set(self.kinds):
            if isinstance(kind, FieldType) and (kind.dim != 2 or kind.normalised or kind.symmetric):
                raise InputError("A feature field is 2D and linear: neither normalised nor kept symmetric.")
        if not 0 < self.size <= MOST_CHANNELS:
            raise InputError(f"A feature map has from 1 to {MOST_CHANNELS:,} channels, not {self.size:,}.")

    @classmethod
    def of(cls, group: str | PlaneGroup, *types: str | FieldType) -> Fields:
        """Each type is a `FieldType`, a name, or a sum such as "4 trivial + 2 irrep(1)"."""
        group, kinds = PlaneGroup.of(group), list[Kind]()
        for given in types:
            if isinstance(given, FieldType):
                kinds.append(given)
                continue
            for term in re.split("[+⊕]", given):
                found = re.fullmatch(r"\s*(?:(\d{1,6})\s*[x×*]?)?\s*(.*?)\s*", term, re.DOTALL)
                assert found is not None
                kinds += [kind_named(found[2], group)] * min(int(found[1] or 1), MOST_CHANNELS + 1)
        return cls(group, tuple(kinds))

    @cached_property
    def runs(self) -> list[tuple[Kind, int]]:
        """Each type, and how many fields in a row have it."""
        return [(kind, len(list(run))) for kind, run in groupby(self.kinds)]

    @cached_property
    def sizes(self) -> list[int]:
        return [size for kind, count in self.runs for size in [kind.size] * count]

    @cached_property
    def size(self) -> int:
        return sum(self.sizes)

    @cached_property
    def tag(self) -> tuple[str, str]:
        """What equal types share, and their name. It is plain text, so that a tensor that has it can be saved."""
        digests = {kind: sha256(np.array(action_of(kind, self.group)).tobytes()).digest() for kind, _ in self.runs}
        return sha256(str(self.group).encode() + b"".join(map(digests.__getitem__, self.kinds))).hexdigest(), str(self)

    def rho(self, matrix: Array) -> Tensor:
        """ρ(g) on all channels, in float64."""
        blocks = (block for kind, count in self.runs for block in [torch.tensor(kind.rho(matrix))] * count)
        return torch.block_diag(*blocks)

    def split(self, maps: Tensor) -> list[Tensor]:
        """(B, fields, channels of one, H, W) for each run."""
        parts = maps.split([kind.size * count for kind, count in self.runs], dim=1) if self.runs[1:] else [maps]
        return [part.unflatten(1, (count, -1)) for part, (_, count) in zip(parts, self.runs, strict=True)]

    def transform(self, matrix: Array, maps: Tensor) -> Tensor:
        """ρ(g) f(g⁻¹x), with g about the maps' centre. It is exact where g maps the pixel grid to itself."""
        return torch.einsum("oi,bihw->bohw", self.rho(matrix).to(maps), moved(maps, matrix))

    def __add__(self, other: Fields) -> Fields:
        if other.group != self.group:
            raise InputError(f"Fields of {self.group} and of {other.group} have no direct sum.")
        return Fields(self.group, self.kinds + other.kinds)

    def __mul__(self, count: int) -> Fields:
        return Fields(self.group, self.kinds * count)

    __rmul__ = __mul__

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Fields) and self.tag[0] == other.tag[0])

    def __hash__(self) -> int:
        return hash(self.tag[0])

    @property
    def names(self) -> str:
        return " + ".join(f"{count} " * (count > 1) + _name(kind) for kind, count in self.runs)

    def __str__(self) -> str:
        return f"{self.names} under {self.group}"
