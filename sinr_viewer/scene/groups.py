"""The groups that a pose can be kept in. Each has the translations."""

import re
from dataclasses import dataclass, replace

import numpy as np

from sinr_viewer.errors import InputError
from sinr_viewer.geometry import Transform
from sinr_viewer.model import FieldLike
from sinr_viewer.scene.pose import Pose

FAMILIES = ("translations", "C_N", "D_N", "SO(d)", "O(d)", "affine")


@dataclass(frozen=True)
class Group:
    """C_N and D_N have `order` turns, which in 3D are about z. `scales` adds uniform scaling."""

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

    def nearest(self, pose: Pose) -> Pose:
        """The pose without what the group lacks."""
        angles = np.atleast_1d(pose.rotate).tolist()
        angles = [a * self.allows(f"rotate_{axis}") for a, axis in zip(angles, "xyz"[-len(angles) :], strict=False)]
        if self.discrete:
            angles = [round(angle * self.order / 360) * 360 / self.order for angle in angles]
        fixed = {
            name: getattr(Pose(), name) for name in ("mirror", "scale", "stretch", "shear") if not self.allows(name)
        }
        return replace(pose, rotate=tuple(angles), **fixed)

    def holds(self, g: Transform, field: FieldLike) -> bool:
        nearest = self.nearest(Pose.of(g, field)).transform(field)
        return bool(np.abs(nearest.matrix - g.matrix).max() < 1e-7 * g.mean_scale)


def why_no_shear(field: FieldLike) -> str:
    """Empty if the field can be stretched and sheared."""
    names = [name for name, channel in field.channels.items() if not channel.type.shears]
    return (
        f"'{names[0]}' is defined only for rotations and mirrors, so it cannot be stretched or sheared."
        if names
        else ""
    )
