"""The error against the angle, drawn in the scene so that figures and films have it too."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sinr_viewer.fields import FieldLike
from sinr_viewer.geometry import Array, Transform
from sinr_viewer.lab.item import ORIGIN, LabView
from sinr_viewer.lab.trial import ANGLES, NETWORKS, Outcome, Trial
from sinr_viewer.views import DisplayScale, DrawnMesh, Lines, Sight
from sinr_viewer.views.colours import rgba
from sinr_viewer.views.glyphs import copies

COLOURS = ("#1fae54", "#f0554a")
_LEFT, _RIGHT, _TOP, _BOTTOM = 126, 404, -52, 44
_DECADES = (-4, 0.4)  # Below that is the rounding of float32.
_GRID = rgba("#808890") * [1, 1, 1, 0.45]
_DOT = np.exp(2j * np.pi * np.arange(16) / 16).view(float).reshape(-1, 2) * 3.2
_FAN = np.stack([np.zeros(14, int), np.arange(1, 15), np.arange(2, 16)], axis=1)


def _place(angles: ArrayLike, errors: ArrayLike) -> Array:
    x = np.interp(np.asarray(angles), (-180, 180), (_LEFT, _RIGHT))
    y = np.interp(np.log10(np.maximum(errors, 1e-30)), _DECADES, (_BOTTOM, _TOP))
    return np.stack(np.broadcast_arrays(x, y), axis=-1)


def overall(errors: Array) -> Array:
    """The RMS of the scalar's and the vector's."""
    return np.asarray(np.sqrt((errors**2).mean(axis=-1)))


_LEVELS, _TICKS = (1, 1e-2, 1e-4), range(-180, 181, 90)
PLOT_TITLES = [
    ("the error; green is steerable", (_LEFT + _RIGHT) / 2, _TOP - 14),
    *((f"{100 * level:g} %", _LEFT - 29, _place(0, level)[1]) for level in _LEVELS),
    *((f"{angle}°".replace("-", "−"), _place(angle, 1)[0], _BOTTOM + 17) for angle in _TICKS),
]


@dataclass(frozen=True, kw_only=True)
class TrialView(LabView):
    trial: Trial

    def outcome(self, field: FieldLike, display: DisplayScale) -> Outcome:
        return self.trial.at(about_centre(display.pose_of(field)))


def about_centre(pose: Transform) -> Transform:
    """Rounded, so that every view of one pose finds the same outcome."""
    return Transform(pose.matrix.round(12) + 0.0, (pose @ ORIGIN - ORIGIN).round(6) + 0.0)


@dataclass(frozen=True, kw_only=True)
class PlotView(TrialView):
    name = "errors"
    tip = "How much the turned-back features differ from those at rest, at every angle."
    moves = False

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> Lines:
        """The curves take a second, so a draft has them only if they are known."""
        lines = [(_place([-180, 180], level), _GRID, 0.6) for level in _LEVELS]
        lines += [(_place(angle, [1e-9, 9]), _GRID, 0.6) for angle in _TICKS]
        mirrored = display.pose_of(field).mirrors
        if not sight.draft or mirrored in self.trial.curves:
            errors = overall(self.trial.by_angle(mirrored, sight.on_batch))
            for curve, colour in zip(errors.T[::-1], COLOURS[::-1], strict=True):
                points = _place(ANGLES, curve)  # Piece by piece, because a ribbon pinches at a sharp corner.
                lines += [(points[index : index + 2], rgba(colour), 1.4) for index in range(len(points) - 1)]
        ends, colours, widths = (np.array(part) for part in zip(*lines, strict=True))
        pairs = np.arange(len(lines)).repeat(2)
        return Lines(ORIGIN + ends.reshape(-1, 2), pairs, colours[pairs], widths[pairs])


@dataclass(frozen=True, kw_only=True)
class AngleView(TrialView):
    name = "errors now"
    tip = "The two errors at this pose, as dots on the curves."

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> DrawnMesh:
        down = display.pose_of(field).matrix[:, 1]
        centres = ORIGIN + _place(np.degrees(np.arctan2(*down)), overall(self.outcome(field, display).errors))
        colours = np.array([rgba(colour) for colour in COLOURS]).repeat(len(_DOT), axis=0)
        faces = copies(_FAN, len(_DOT), len(NETWORKS))
        return DrawnMesh((centres[:, None] + _DOT).reshape(-1, 2), faces, None, colours, each=len(_DOT))
