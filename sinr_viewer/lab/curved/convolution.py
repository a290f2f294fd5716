"""A steerable convolution on a surface, and beside it one whose kernel has no constraint."""

import dataclasses
from dataclasses import dataclass, replace
from functools import cache, lru_cache

import numpy as np

from sinr_viewer.domains.curved.manifold import Manifold
from sinr_viewer.domains.curved.neighbours import Neighbours
from sinr_viewer.extract.spreading import spread
from sinr_viewer.fields import FieldLike
from sinr_viewer.geometry import Array, Transform
from sinr_viewer.geometry.groups import PlaneGroup
from sinr_viewer.lab.curved import trial
from sinr_viewer.lab.curved.gauges import Regauging, painted
from sinr_viewer.lab.curved.item import StructureItem, StructureView, WordsView, outlook_of
from sinr_viewer.lab.curved.structures import STRUCTURES, structure_named
from sinr_viewer.steerable import Fields, KernelBasis
from sinr_viewer.views import Arrows, ColourScale, DisplayScale, DrawnMesh, Labels, Sight, View, glyphs
from sinr_viewer.views.colours import rgba
from sinr_viewer.views.kinds.probes import dots
from sinr_viewer.views.settings import Point, read_points, setting

SHOWS = FEATURES, INPUT = ("features", "input's length")
_KEY = ColourScale("feature", (-1.0, 1.0), "#2f62c9,#e9e9e9,#e0622a")
_APART, _RINGS, _ARROWS = 2.9, 6, 36


def lab_convolution(structure: str = "sphere") -> StructureItem:
    """Returns an item with two convolutions on a G-structure, as `lab_gauges` names it, and a kernel of each to drag.

    The steerable one follows the isometries that keep the structure, and ignores changes of frames within G.
    """
    name = structure_named(structure)
    start = STRUCTURES[name].manifold.vertices[trial.spot(name)] + [-0.65, -0.4, -0.35]
    features = FeatureView(structure=name, brush=((0.8, 0.1, -0.3),))
    views = features, KernelView(structure=name, at=(tuple(start),), of=features)
    return ConvolutionItem.of(f"convolutions on the {name}", views, "lab_convolution", structure=name)


@dataclass(frozen=True, kw_only=True)
class PairView(StructureView):
    @property
    def sides(self) -> list[tuple[PlaneGroup, Transform]]:
        """Each network's group, and where its copy of the surface lies."""
        right = np.cross(*outlook_of(self.structure))
        return [(self.on.group, Transform.identity(3)), (trial.FREE, Transform.translate(_APART * right))]


@dataclass(frozen=True, kw_only=True)
class FeatureView(Regauging, PairView):
    name = "features"
    tip = "What two convolutions with random weights make of three gusts of vectors, which the pose moves."
    show: str = setting(FEATURES, "What the colours show.", among=lambda _: SHOWS)

    @property
    def companions(self) -> tuple[View, ...]:
        return (ScoreView(structure=self.structure, of=self),)

    @property
    def manifold(self) -> Manifold:
        return _regauged(replace(self, show=FEATURES, brush=(), stroke="turns", shown=True))

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> DrawnMesh:
        g, parts = display.pose_of(field), []
        for group, place in self.sides:
            size = np.abs(trial.features(self.structure, group, self.on.manifold, Transform.identity(3))).max()
            found = trial.features(self.structure, group, self.manifold, g) / size
            values = found if self.show == FEATURES else np.linalg.norm(trial.pattern(self.structure, g), axis=1)
            parts.append(place @ painted(self.structure, values, _KEY))
        values = np.concatenate([np.asarray(part.values) for part in parts])
        return replace(DrawnMesh.joined(parts), values=values).in_scale(
            replace(_KEY, label=_KEY.label if self.show == FEATURES else INPUT)
        )


@dataclass(frozen=True, kw_only=True)
class ScoreView(WordsView, PairView):
    belongs_to = "features"

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> Labels:
        g, heights, texts = display.pose_of(field), self.on.mesh.nodes @ sight.up, []
        for (group, _), title in zip(self.sides, ("G-steerable kernels", "any kernels"), strict=True):
            pose, frames = (_percent(each) for each in trial.changes(self.structure, group, self.of.manifold, g))
            texts.append(f"{title}\nerror under the pose: {pose}\nchange with the frames: {frames}")
        shifts = np.array([place.translation for _, place in self.sides])
        places = np.r_[
            [shifts.mean(axis=0) + (heights.max() + 0.4) * sight.up], shifts + (heights.min() - 0.4) * sight.up
        ]
        return Labels(places, (self.verdict(g), *texts), small=False)


@dataclass(frozen=True, kw_only=True)
class KernelView(PairView):
    name = "kernel"
    tip = "A kernel from scalars to vectors, laid out by the log map in the red and green frame. Drag its dot."
    handles = ("at",)
    moves = False
    at: tuple[Point, ...] = setting((), "Where it lies.", read=read_points)
    of: FeatureView = dataclasses.field(metadata={"passing": True})  # Whose frames it lies in.

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "at", self.snapped(self.at))

    def arrows(self, group: PlaneGroup, row: int) -> tuple[Array, Array]:
        """The tails and the vectors of this group's kernel at a vertex."""
        own, near, gauge = self.on.manifold, _near(self.structure), self.of.gauge()[row]
        pairs = np.flatnonzero(near.centres == row)
        reach = np.quantile(lengths := np.linalg.norm(near.logs[pairs], axis=1), 0.8)
        pairs = pairs[lengths <= reach][
            spread(near.logs[pairs[lengths <= reach]], min(_ARROWS, (lengths <= reach).sum()))
        ]
        basis = KernelBasis(Fields.of(group, "trivial"), Fields.of(group, "vector"), 5)
        values = basis(near.logs[pairs] @ gauge * (2 / reach))[:, :, 0]
        vectors = np.tensordot(np.random.default_rng(2).normal(size=len(values)), values, 1).T @ gauge.T
        vectors = (own.frames[near.others[pairs]] @ near.transports[pairs].mT @ vectors[..., None])[..., 0]
        return own.vertices[near.others[pairs]], vectors * (0.5 * reach / np.linalg.norm(vectors, axis=1).max())

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> DrawnMesh:
        parts, own = [self.of.brush_dots()], self.on.manifold
        for point in self.at:
            row = int(np.linalg.norm(own.vertices - point, axis=1).argmin())
            centre, frame = own.vertices[[row]], self.of.frames()[row].T
            for group, place in self.sides:
                arrows = [Arrows(*self.arrows(group, row), rgba("#14161c"), 0.014)]
                arrows += [
                    Arrows(centre, 0.4 * frame[[k]], rgba(tint), 0.022) for k, tint in enumerate(("#e5332a", "#1fae54"))
                ]
                parts += [place @ glyphs.arrow_mesh(each) for each in arrows]
            parts.append(dots(centre, 0.04, ["#7a3cf0"]))
        return DrawnMesh.joined(parts)


class ConvolutionItem(StructureItem):
    def drawn_views(self) -> list[View]:
        features, kernel = self.views
        assert isinstance(features, FeatureView)
        assert isinstance(kernel, KernelView)
        return [*[features, *features.companions] * features.shown, *[replace(kernel, of=features)] * kernel.shown]

    def reach(self, *, at_rest: bool = True) -> Array:
        forward, up = self.outlook
        return np.array([[-2.4] * 3, [2.4] * 3]) + _APART / 2 * np.cross(forward, up) - 0.1 * up


def _percent(share: float) -> str:
    return "off the surface" if np.isnan(share) else f"{100 * share:.0f} %" if share > 0.095 else f"{100 * share:.1f} %"


@lru_cache(maxsize=4)
def _regauged(view: FeatureView) -> Manifold:
    is_own = not (view.turn or view.mirror or view.turned or view.mirrored)
    return view.on.manifold if is_own else view.on.manifold.regauged(view.gauge())


@cache
def _near(structure: str) -> Neighbours:
    return Neighbours.of(STRUCTURES[structure].manifold, _RINGS)
