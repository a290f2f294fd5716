"""The picture, the two networks' features under it, and below those the same features turned back."""

import os
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from sinr_viewer.data.readers.images.photographs import greys_of, pixels_of
from sinr_viewer.demos.data import demo_pictures
from sinr_viewer.errors import InputError
from sinr_viewer.fields import FieldLike, Picture
from sinr_viewer.files import readable
from sinr_viewer.geometry import Array, Transform
from sinr_viewer.geometry.groups import Group
from sinr_viewer.lab.item import ORIGIN, LabItem, LabView, lab_group, titles
from sinr_viewer.lab.networks import count_weights
from sinr_viewer.lab.plot import PLOT_TITLES, AngleView, PlotView, TrialView, about_centre
from sinr_viewer.lab.trial import DISC, NETWORKS, RADIUS, SIDE, Outcome, Trial
from sinr_viewer.steerable import PlaneGroup
from sinr_viewer.steerable.resampling import offsets, squared_radii
from sinr_viewer.views import Arrows, ColourScale, DisplayScale, FrameView, Raster, Sight, View
from sinr_viewer.views.colours import FLOW, painted, rgba

PICTURES = ("motorcycle", "dimetrodon")
# The maps' centres, from the picture's. Their empty corners may overlap.
_COLUMNS, _ROWS = (0, 116, 244, 360), (156, 286)
_SHAPE = (_ROWS[1] - _ROWS[0] + SIDE, _COLUMNS[-1] + SIDE)
_SCALAR = ColourScale("scalar feature", (-3.0, 3.0), "coolwarm")
_VECTOR = ColourScale("vector feature", (0.0, 3.0), FLOW, "down")
_RIM = (RADIUS - squared_radii(SIDE, SIDE).sqrt().numpy()).clip(0, 1)[DISC]
_SHOWN, _SPACING = 384, 9  # Pixels: across the picture as it is shown, and between arrows.
_ARROWS = np.s_[5::_SPACING, 5::_SPACING]


def lab_features(picture: Any = PICTURES[0], group: str | PlaneGroup = "O(2)", seed: int = 0) -> LabItem:
    """Returns an item that shows a steerable CNN's features beside a conventional one's. Its pose turns the `picture`.

    The picture is a demo's name, a file or an array. The `group` is named as in "C_8" or "O(2)", and the `seed`
    sets the weights.
    """
    group = lab_group(group)
    if isinstance(picture, str) and picture.lower() in PICTURES:
        if not (frames := demo_pictures(picture := picture.lower())):
            raise InputError(f"The frames of {picture} are not here. Set SINR_DATA, or download them.")
        name, pixels = picture, frames[0].pixels
    else:
        picture = str(readable(picture).resolve()) if isinstance(picture, str | os.PathLike) else picture
        name, pixels = pixels_of(picture)
    trial = Trial(greys_of(pixels), name, group, seed)
    placed: list[tuple[str, float, float]] = [("the picture", 0, -RADIUS - 12), *PLOT_TITLES]
    for kind, network, columns in zip(
        (f"{group}-steerable", NETWORKS[1]), trial.networks, np.reshape(_COLUMNS, (2, 2)), strict=True
    ):
        placed += [(f"{kind}, {count_weights(network):,} weights", columns.mean(), _ROWS[0] - RADIUS - 12)]
        placed += [("turned back", columns.mean(), _ROWS[1] - RADIUS - 10)]
    views = [kind(trial=trial) for kind in (MapView, VectorView, PlotView, AngleView)]
    return LabItem.showing(
        f"features under {group}",
        [PictureView.of(pixels), *views, titles(placed), FrameView()],
        SIDE / 2,
        Group(scales=False),
        maker="lab_features",
        options={"picture": picture, "group": str(group), "seed": seed},
        corners=((-70, -82), (_COLUMNS[-1] + 70, _ROWS[-1] + 98)),
    )


def errors_now(item: LabItem) -> dict[str, tuple[float, float]]:
    """Each network's error at the item's pose, of its scalar and of its vector. Empty for a picture of kernels."""
    trials = [view.trial for view in item.views if isinstance(view, TrialView)]
    return dict(zip(NETWORKS, map(tuple, trials[0].at(about_centre(item.pose)).errors), strict=True)) if trials else {}


def _maps(outcome: Outcome) -> list[tuple[int, int, Array]]:
    """Each map's row and column, and its (H, W) or (H, W, 2) values."""
    return [
        (row, column, values)
        for row, both in zip(_ROWS, (outcome.features, outcome.back), strict=True)
        for column, values in zip(_COLUMNS, (v for f in both for v in (f[0], np.moveaxis(f[1:], 0, 2))), strict=True)
    ]


@dataclass(frozen=True, kw_only=True)
class PictureView(LabView):
    name = "picture"
    tip = "The part of the picture whose features are shown. The networks see it in grey, at 128 pixels."
    disc: Picture

    @classmethod
    def of(cls, pixels: Array) -> Self:
        """Colours of 8 bits are shown as they are, and other values as greys from the least to the most."""
        import cv2

        height, width = pixels.shape[:2]
        top, left = ((side - round(min(height, width) * 2 * RADIUS / SIDE)) // 2 for side in (height, width))
        middle = pixels[top : height - top, left : width - left]
        if middle.dtype != np.uint8 or middle.shape[2] < 3:
            grey = np.nan_to_num(greys_of(middle), posinf=0, neginf=0)
            middle = (
                np.interp(grey, np.quantile(grey, [0.002, 0.998]), (0, 255)).astype(np.uint8)[..., None].repeat(3, 2)
            )
        colours = cv2.resize(np.ascontiguousarray(middle[..., :3]), (_SHOWN, _SHOWN), interpolation=cv2.INTER_AREA)
        rim = (_SHOWN / 2 - squared_radii(_SHOWN, _SHOWN).sqrt().numpy()).clip(0, 1)
        return cls(disc=Picture(np.dstack([colours, (255 * rim).astype(np.uint8)])))

    @property
    def follows(self) -> bool:
        return True

    def resembles(self, other: View) -> bool:
        return other == self

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> Raster:
        return Raster(self.disc.pixels, display.pose_of(field) @ Transform.box(ORIGIN - RADIUS, ORIGIN + RADIUS))


@dataclass(frozen=True, kw_only=True)
class MapView(TrialView):
    name = "features"
    tip = "Each network's scalar and vector features as colours."

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> Raster:
        outcome, pixels = self.outcome(field, display), np.zeros((*_SHAPE, 4), dtype=np.uint8)
        for row, column, values in _maps(outcome):
            key, top = _VECTOR if values.ndim == 3 else _SCALAR, row - _ROWS[0]
            colours = painted(values[DISC], np.ones(len(_RIM), dtype=bool), _RIM.shape, key)
            colours[:, 3] = 255 * _RIM
            pixels[top : top + SIDE, column : column + SIDE][DISC] = colours
        return Raster(pixels, Transform(np.diag(_SHAPE[::-1]), ORIGIN - SIDE / 2 + np.array([0, _ROWS[0]])), _SCALAR)


@dataclass(frozen=True, kw_only=True)
class VectorView(TrialView):
    name = "arrows"
    tip = "The vector features as arrows."

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> Arrows:
        places = offsets(SIDE, SIDE).numpy()[_ARROWS]
        inside = np.linalg.norm(places, axis=2) < RADIUS - _SPACING / 2
        maps = [
            (row, column, values) for row, column, values in _maps(self.outcome(field, display)) if values.ndim == 3
        ]
        centres = np.concatenate([ORIGIN + places[inside] + (column, row) for row, column, _ in maps])
        vectors = np.concatenate([values[_ARROWS][inside] for *_, values in maps], dtype=np.float64)
        vectors = vectors * _SPACING / np.hypot(0.7, np.linalg.norm(vectors, axis=1, keepdims=True))
        return Arrows(centres - vectors / 2, vectors, rgba("#14161c"), 0.1 * _SPACING, legend=_VECTOR)
