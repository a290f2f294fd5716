"""Frames that can be turned and mirrored locally, and a vector that is transported along a path."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Any, Self

import numpy as np

from sinr_viewer.domains.curved.tangents import unit
from sinr_viewer.errors import InputError
from sinr_viewer.extract.spreading import spread
from sinr_viewer.fields import FieldLike
from sinr_viewer.geometry import Array, Transform, TriangleMesh
from sinr_viewer.lab.curved.item import StructureItem, StructureView, WordsView
from sinr_viewer.lab.curved.structures import STRUCTURES, structure_named
from sinr_viewer.views import Arrows, ColourScale, DisplayScale, DrawnMesh, Lines, Sight, View, glyphs
from sinr_viewer.views.colours import rgba
from sinr_viewer.views.kinds.probes import dots
from sinr_viewer.views.settings import MOST_POINTS, Point, read_points, setting

STROKES = TURNS, MIRRORS = ("turns", "mirrors")
_KEY = ColourScale("the vector's first coefficient", (-1.0, 1.0), "#6f9bee,#ffffff,#f7b267")
_SPOTS, _DAB = 130, 0.25  # How many frames are shown, and the brush's radius.
_RED, _GREEN, _INK, _MOVED, _PATH = "#e5332a", "#1fae54", "#14161c", "#ff3fc8", "#7a3cf0"


def lab_gauges(structure: str = "sphere") -> StructureItem:
    """Returns an item that shows a G-structure's frames, a vector field's coefficients in them, and parallel transport.

    The `structure` is one such as "plane", "punctured plane", "sphere", "sphere without poles", "mesh" or "strip".
    """
    name = structure_named(structure)
    path = TransportView(structure=name, path=STRUCTURES[name].loop)
    return StructureItem.of(f"gauges on the {name}", (GaugeView(structure=name), path), "lab_gauges", structure=name)


@dataclass(frozen=True, kw_only=True)
class Regauging(StructureView):
    """Settings that change the frames."""

    handles = ("brush",)
    turn: float = setting(
        0.0, "Turn the frames by up to so many degrees, differently at each place.", span=(-180.0, 180.0)
    )
    mirror: float = setting(0.0, "Mirror the frames on this share of the surface.", span=(0.0, 1.0))
    stroke: str = setting(TURNS, "What the brush does to the frames. Drag the cyan dot.", among=lambda _: STROKES)
    brush: tuple[Point, ...] = setting(((-0.35, -0.85, 0.4),), "Where the brush is.", read=read_points)
    turned: tuple[Point, ...] = setting((), "Where it has turned them.", read=read_points)
    mirrored: tuple[Point, ...] = setting((), "Where it has mirrored them.", read=read_points)

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "brush", self.snapped(self.brush))

    def changed(self, field: FieldLike, settings: Mapping[str, Any]) -> Self:
        """The brush leaves a trail."""
        view, trail = super().changed(field, settings), "turned" if self.stroke == TURNS else "mirrored"
        if settings.keys() != {"brush"}:
            return view
        return replace(view, **{trail: (*getattr(view, trail), *view.brush)[-MOST_POINTS:]})  # type: ignore[arg-type]

    def gauge(self) -> Array:
        """(V, 2, 2): from the structure's own frames to those that are shown."""
        x, y, z = (points := self.on.manifold.vertices).T
        near = [
            np.exp(
                -np.square(points[:, None] - np.reshape(trail, (-1, 3))).sum(axis=2).min(axis=1, initial=9) / _DAB**2
            )
            for trail in (self.turned, self.mirrored)
        ]
        angles = np.radians(self.turn) * np.sin(2.5 * x + 1) * np.cos(2 * y - 1.5 * z) + np.pi * near[0]
        share = np.argsort(np.argsort(np.sin(2 * x - y) + np.sin(2 * z + 1.5 * y))) / len(x)
        signs = np.where((share < self.mirror) != (near[1] > 0.5), -1, 1)
        return np.stack([signs * np.cos(angles), -np.sin(angles), signs * np.sin(angles), np.cos(angles)], 1).reshape(
            -1, 2, 2
        )

    def frames(self) -> Array:
        return self.on.manifold.frames @ self.gauge()

    def brush_dots(self) -> DrawnMesh:
        return dots(np.reshape(self.brush, (-1, 3)), 0.045, ["#00c2d1"] * len(self.brush))


@dataclass(frozen=True, kw_only=True)
class GaugeView(Regauging):
    name = "frames"
    tip = "The frames are red and green. Changing them changes the colours, and not the black arrows."
    moves = False

    @property
    def companions(self) -> tuple[View, ...]:
        return FrameArrowView(structure=self.structure, of=self), WordsView(structure=self.structure, of=self)

    def words(self, g: Transform) -> tuple[str, str]:
        return self.verdict(g), ""

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> DrawnMesh:
        return painted(self.structure, np.vecdot(_vectors(self.structure), self.frames()[..., 0]), _KEY)


@dataclass(frozen=True, kw_only=True)
class FrameArrowView(StructureView):
    name = "frames' arrows"
    tip = "With a pose, the structure's first vectors are also drawn where that moves them, in pink."
    belongs_to = "frames"
    of: Regauging

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> DrawnMesh:
        on, rows, g = self.on, spots(self.structure), display.pose_of(field)
        points, frames = on.manifold.vertices[rows], self.of.frames()[rows]
        length = 0.42 * np.sqrt(on.mesh.triangles.area / _SPOTS)
        groups = [(points, frames[..., 0], _RED), (points, frames[..., 1], _GREEN)]
        groups += [(points, 1.7 * _vectors(self.structure)[rows], _INK)]
        if g != Transform.identity(3):
            moved, pushed = on.moved(g, points, on.manifold.frames[rows])
            groups += [(moved, pushed[..., 0], _MOVED)]
        parts = [glyphs.arrow_mesh(Arrows(at, length * ahead, rgba(tint), length / 8)) for at, ahead, tint in groups]
        return DrawnMesh.joined([*parts, self.of.brush_dots()])


@dataclass(frozen=True, kw_only=True)
class TransportView(StructureView):
    name = "transport"
    tip = "A vector that is carried along geodesics without turning. Drag the dots."
    handles = ("path",)
    moves = False
    path: tuple[Point, ...] = setting((), "The points that it passes through.", read=read_points)
    along: float = setting(1.0, "How far it has been carried.", span=(0.0, 1.0))
    ends: str = setting("closed", "A closed path returns to its start.", among=lambda _: ("closed", "open"))

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.path) < 2:
            raise InputError("A path needs two points or more.")
        object.__setattr__(self, "path", self.snapped(self.path))

    @property
    def companions(self) -> tuple[View, ...]:
        return (TurnWordsView(structure=self.structure, of=self),)

    @property
    def points(self) -> tuple[Point, ...]:
        return self.path + self.path[:1] * (self.ends == "closed")

    def words(self, g: Transform) -> tuple[str, str]:
        manifold = self.on.manifold
        if self.ends != "closed":
            return "", "Close the path to read the turn."
        if np.linalg.det(matrix := manifold.transition(self.points)) < 0:
            return "", "Once round, it comes back mirrored."
        turn, inside = abs(np.degrees(np.arctan2(matrix[1, 0], matrix[0, 0]))), manifold.enclosed(self.points)
        said = (
            "The path encloses no piece of the surface"
            if np.isnan(inside)
            else f"The curvature inside is {np.degrees(inside):z.1f}°"
        )
        return "", f"It comes back turned by {turn:.1f}°.\n{said}."

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> DrawnMesh:
        line, tails, frames = _carried(self.structure, self.points)
        now = min(round(self.along * (len(tails) - 1)), len(tails) - 1)
        trail, colours = slice(0, now + 1, 2), np.tile(rgba(_PATH), (len(line), 1))
        shown = 1 if self.on.mesh.two_sided else 2  # One vector alone would not show a mirror.
        parts = [
            glyphs.line_mesh(Lines(line, np.zeros(len(line)), colours, np.full(len(line), 0.022))),
            glyphs.arrow_mesh(Arrows(tails[trail], 0.2 * frames[trail, :, 0], rgba("#b79bf7"), 0.022)),
            *(
                glyphs.arrow_mesh(
                    Arrows(tails[[at] * shown], (frames[at].T * [[0.45], [0.25]])[:shown], rgba(tint), 0.032, sides=10)
                )
                for at, tint in ((0, "#ffd400"), (now, _PATH))
            ),
            dots(np.array(self.path), 0.045, [_PATH] * len(self.path)),
        ]
        return DrawnMesh.joined(parts)


@dataclass(frozen=True, kw_only=True)
class TurnWordsView(WordsView):
    name = "the turn"
    moves = False


def painted(structure: str, values: Array, key: ColourScale) -> DrawnMesh:
    """The surface with a value at each vertex. One with a single side gets no normals, whose signs would be any."""
    mesh = STRUCTURES[structure].mesh
    if mesh.two_sided:
        return DrawnMesh(mesh.nodes, mesh.faces, mesh.normals, values=values).in_scale(key)
    apart = TriangleMesh(mesh.nodes[mesh.faces].reshape(-1, 3), np.arange(mesh.faces.size).reshape(-1, 3))
    normals = (
        mesh.normals[mesh.faces] * np.sign(np.vecdot(mesh.normals[mesh.faces], mesh.face_normals[:, None]))[..., None]
    )
    return DrawnMesh(apart.vertices, apart.faces, normals.reshape(-1, 3), values=values[mesh.faces].ravel()).in_scale(
        key
    )


@cache
def spots(structure: str) -> list[int]:
    return spread(STRUCTURES[structure].manifold.vertices, _SPOTS)


@cache
def _vectors(structure: str) -> Array:
    """(V, 3): a tangent field, which is the same whatever the frames."""
    manifold = STRUCTURES[structure].manifold
    x, y, z = manifold.vertices.T
    free = unit(np.c_[1 - 0.8 * y, 0.9 * x + 0.3, 0.6 * np.sin(2 * x) + 0.2 * z])
    return (manifold.frames @ manifold.frames.mT @ free[..., None])[..., 0]


@lru_cache(maxsize=2)
def _carried(structure: str, path: tuple[Point, ...]) -> tuple[Array, Array, Array]:
    """The line, some points on it, and at each of those the (3, 2) frame that was carried there."""
    manifold = STRUCTURES[structure].manifold
    line, tails, rotations = manifold.carried(path, 48)
    ahead = unit(line[np.argmax(np.linalg.norm(line - line[0], axis=1) > 1e-3)] - line[0])
    normal = np.cross(*manifold.frames_at(line[:1])[0].T)
    first = unit(ahead - (ahead @ normal) * normal + np.cross(normal, ahead))
    return line, tails, rotations @ np.c_[first, np.cross(normal, first)]
