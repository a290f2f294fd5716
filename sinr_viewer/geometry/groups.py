"""The groups: those of the plane's turns and mirrors, whose elements are 2 × 2 matrices, and those of poses."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np

from sinr_viewer.errors import InputError
from sinr_viewer.geometry import Array, FieldType, Transform

FAMILIES = ("translations", "C_N", "D_N", "SO(d)", "O(d)", "affine")
MOST_TURNS = 32
MIRROR = np.diag([-1.0, 1.0])


@dataclass(frozen=True)
class PlaneGroup:
    """N `turns`, or all of them if that is None, and with `mirrors` also each turn after a flip of x.

    >>> [str(PlaneGroup.of(name)) for name in ("mirror", "c8", "D_4", "so2", "O(2)")]
    ['mirror', 'C_8', 'D_4', 'SO(2)', 'O(2)']
    """

    turns: int | None
    mirrors: bool = False

    def __post_init__(self) -> None:
        if self.turns is not None and not 1 <= self.turns <= MOST_TURNS:
            raise InputError(f"The N of C_N and D_N is from 1 to {MOST_TURNS}, not {self.turns}.")

    @classmethod
    def of(cls, name: str | PlaneGroup) -> PlaneGroup:
        if isinstance(name, PlaneGroup):
            return name
        key = re.sub(r"[\s_()]", "", str(name).lower())
        if found := re.fullmatch(r"([cd])(\d{1,9})", key):
            return cls(int(found[2]), found[1] == "d")
        if key not in (
            named := {"trivial": cls(1), "{e}": cls(1), "mirror": cls(1, True), "so2": cls(None), "o2": cls(None, True)}
        ):
            raise InputError(
                f"There is no group '{name}'. The groups are trivial, mirror, C_N, D_N (as in C_8), SO(2), O(2)."
            )
        return named[key]

    def __str__(self) -> str:
        if self.turns is None:
            return "O(2)" if self.mirrors else "SO(2)"
        return "mirror" if self == PlaneGroup(1, True) else f"{'D' if self.mirrors else 'C'}_{self.turns}"

    def elements(self, frequency: int = 0) -> Array:
        """(M, 2, 2): the turns, and then the mirrors.

        Of a continuous group it gives just enough for their mean of any wave up to `frequency` to be the group's.
        """
        count = self.turns or frequency + 1
        turns = np.array([Transform.rotate_degrees(360 * step / count).matrix for step in range(count)])
        return np.r_[turns, turns @ MIRROR] if self.mirrors else turns

    def generators(self) -> list[Array]:
        """What holds for these holds for the group: turns by one radian come as close as one likes to any turn."""
        step = 360 / self.turns if self.turns else np.degrees(1)
        return [Transform.rotate_degrees(step).matrix, *[MIRROR] * self.mirrors]

    def nearest(self, matrix: Array) -> Array:
        """The element that is most like a matrix. A group with no mirror undoes the matrix's first."""
        matrix = matrix @ MIRROR if np.linalg.det(matrix) < 0 and not self.mirrors else matrix
        if self.turns is None:
            return FieldType(2, frequency=1).rho(matrix)
        return max(self.elements(), key=lambda element: (element * matrix).sum())

    def require(self, matrix: Array) -> None:
        """That the matrix is an element."""
        if np.abs(self.nearest(matrix) - matrix).max() > 1e-6:
            raise InputError(f"The matrix {np.round(matrix, 4).tolist()} is not an element of {self}.")


@dataclass(frozen=True)
class Group:
    """A group that a pose is kept in. Each has the translations.

    C_N and D_N have `order` turns, which in 3D are about z. `scales` adds uniform scaling.
    """

    family: str = "O(d)"
    order: int = 4
    scales: bool = True

    def __post_init__(self) -> None:
        if self.family not in FAMILIES or not 1 <= self.order <= 360:
            raise InputError(f"A group is one of {', '.join(FAMILIES)}, with an N from 1 to 360.")

    @property
    def discrete(self) -> bool:
        return self.family in ("C_N", "D_N")

    def allows(self, control: str) -> bool:
        """Whether a part of a pose, such as "mirror" or "rotate_x", can change."""
        free = self.family in ("SO(d)", "O(d)", "affine")
        return {
            "rotate": free or (self.discrete and control == "rotate_z"),
            "mirror": self.family in ("D_N", "O(d)", "affine"),
            "scale": self.scales or self.family == "affine",
            "move": True,
        }.get(re.sub("_.*", "", control), self.family == "affine")
