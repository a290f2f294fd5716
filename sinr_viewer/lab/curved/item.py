"""A picture of the Lab that lies on a G-structure. The surface stays, and the pose is an isometry to try."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from sinr_viewer.extract.curved.lines import first_hit
from sinr_viewer.fields import About, FieldLike
from sinr_viewer.geometry import Array, Latent, Transform
from sinr_viewer.geometry.groups import Group
from sinr_viewer.lab.curved.structures import KEPT, STRUCTURES, Structure
from sinr_viewer.lab.item import BareLatent, LabItem, LabView
from sinr_viewer.scene import Part
from sinr_viewer.views import DisplayScale, Labels, Sight, View
from sinr_viewer.views.display import Ranges
from sinr_viewer.views.settings import Point


def outlook_of(structure: str) -> tuple[Array, Array]:
    """The usual camera's forward and up."""
    turn = Transform.rotate_degrees(*(52, 0, 40) if STRUCTURES[structure].mesh.nodes[:, 2].any() else (0, 0, 0)).matrix
    return -turn[:, 2], turn[:, 1]


@dataclass(frozen=True, kw_only=True)
class StructureView(LabView):
    structure: str

    @property
    def on(self) -> Structure:
        return STRUCTURES[self.structure]

    def snapped(self, points: tuple[Point, ...]) -> tuple[Point, ...]:
        """The nearest places on the surface."""
        return tuple(map(tuple, self.on.mesh.nearest(np.reshape(points, (-1, 3))).points.round(9).tolist()))

    def placed(self, field: FieldLike, point: Array, sight: Sight) -> Array:
        mesh = self.on.mesh
        hit = first_hit(mesh.nodes, mesh.faces, point, sight.forward)
        return mesh.nearest(point[None]).points[0] if hit is None else hit

    def visible_in(self, sight: Sight) -> bool:
        return not sight.flat

    def verdict(self, g: Transform) -> str:
        """What keeps the structure, and whether the pose does."""
        group, misfit = str(self.on.group).replace("C_1", "{e}"), self.on.misfit(g)
        said = "keeps it" if misfit < KEPT else "moves the surface" if misfit == np.inf else "does not keep it"
        return f"G = {group}. It is kept by {self.on.isometries}." + f"\nThis pose {said}." * (
            g != Transform.identity(3)
        )


@dataclass(frozen=True, kw_only=True)
class WordsView(StructureView):
    """`of` says them, through its `words`. They stay above the surface, wherever the camera is."""

    name = "words"
    tip = "What can be read off."
    annotates = True
    of: Any

    def cache_valid(self, old: Sight, new: Sight, field: FieldLike) -> bool:
        return bool(np.allclose(old.up, new.up, atol=1e-5))

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> Labels:
        heights = self.on.mesh.nodes @ sight.up
        places = np.outer([heights.max() + 0.56, heights.max() + 0.24], sight.up)
        return Labels(places, self.of.words(display.pose_of(field)), small=False)


@dataclass(frozen=True, eq=False, kw_only=True)
class StructureItem(LabItem):
    usual: tuple[View, ...]

    @classmethod
    def of(cls, name: str, views: tuple[View, ...], maker: str, **options: Any) -> Self:
        return cls(
            bare=BareLatent(About(name), Latent(np.eye(3), np.zeros(3))),
            display=DisplayScale(np.zeros(3), np.eye(3), 1.5, 1.5, Ranges()),
            pose=Transform.identity(3),
            views=views,
            usual=views,
            group=Group(scales=False),
            maker=maker,
            options=options,
            corners=((-1.1, -1.1), (1.1, 1.1)),
        )

    @property
    def outlook(self) -> tuple[Array, Array]:
        return outlook_of(self.options["structure"])

    def as_opened(self) -> Self:
        return replace(self, views=self.usual)

    def drawn_views(self) -> list[View]:
        return [each for view in self.views if view.shown for each in (view, *view.companions)]

    def parts(self, sight: Sight) -> list[Part]:
        views = self.drawn_views()
        poses = [self.pose if getattr(view, "moves", True) else Transform.identity(3) for view in views]
        return [
            Part(f"lab {view.name}", view, self.bare, self.display, pose, None)
            for view, pose in zip(views, poses, strict=True)
            if view.visible_in(sight)
        ]

    def reach(self, *, at_rest: bool = True) -> Array:
        return np.array([[-1.25] * 3, [1.25] * 3]) + 0.25 * self.outlook[1]
