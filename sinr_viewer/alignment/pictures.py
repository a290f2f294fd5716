"""Laying an optical flow on a turned or mirrored copy of its first frame, by its encoder."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from sinr_viewer.data.readers.images.photographs import greys_of, pixels_of
from sinr_viewer.errors import InputError, NoMatch
from sinr_viewer.fields import FieldLike
from sinr_viewer.fields.encoders.pictures import PictureEncoder
from sinr_viewer.geometry import Transform
from sinr_viewer.steerable.resampling import squared_radii

_SCALES, _SHIFT = (0.8, 0.9, 1.1), 0.03  # Of the disc: the near misses that could pass for a match.
_SLACK = 2  # Pixels that a canvas may lack, from rounding.


@dataclass(frozen=True, eq=False)
class PictureMatch:
    """`g @ field` is the picture's flow, in its pixels. `share` of the encoder's votes are for that pose."""

    g: Transform
    share: float

    def __str__(self) -> str:
        return f"{self.share:.0%} of the encoder's votes are for this pose."


def match_picture(field: FieldLike, observation: Any) -> PictureMatch:
    encoder, own = getattr(field, "encoder", None), field.about.name
    if not isinstance(encoder, PictureEncoder):
        raise InputError(
            f"{own} is not a shape, and has no encoder for pictures, so it cannot be aligned. "
            "An optical flow gets one when it is fitted with its first frame and --encoder."
        )
    name, pixels = pixels_of(observation)
    if not getattr(field, "follows_pictures", False):
        raise NoMatch(f"{name}: is no match for {own}, whose frame is too plain or too symmetric to tell a pose.")
    (height, width), diameter = pixels.shape[:2], encoder.diameter
    if min(width, height) < diameter - _SLACK:
        raise NoMatch(
            f"{name}: is no match for {own}: at {width} × {height} pixels, it is too small to hold the frame's "
            f"central disc, which is {diameter} pixels across."
        )
    top, left = (max(side - round(1.12 * diameter), 0) // 2 for side in (height, width))
    grey = torch.from_numpy(greys_of(pixels[top : height - top, left : width - left]))
    if not grey[squared_radii(*grey.shape) < (diameter / 2 - 0.5) ** 2].isfinite().all():
        raise InputError(f"{name}: holds NaN or infinity in its central disc.")
    vote = encoder.read(grey := grey.nan_to_num(0, 0, 0))
    if not vote.matches:
        raise NoMatch(
            f"{name}: is no match for {own}: no pose gets more than {vote.share:.0%} of the encoder's votes. "
            "It must be the first frame, at its own scale, turned about its centre."
        )
    if vote.is_tied:
        raise NoMatch(f"{name}: is no match for {own}: it looks much the same in several poses.")
    if _best_nearby(encoder, grey) > 1.15 * vote.share + 0.05:
        raise NoMatch(f"{name}: is no match for {own}: it is like its frame, but at another scale or off its centre.")
    turn = Transform(vote.matrix, (np.array([width, height]) - 1) / 2) @ Transform.translate((1 - encoder.size) / 2)
    return PictureMatch(turn @ encoder.frame_box @ field.box.inverse(), vote.share)


def _best_nearby(encoder: PictureEncoder, grey: torch.Tensor) -> float:
    cut = 2 * max(round(_SHIFT * encoder.diameter), 1)
    votes = [encoder.read(grey, scale * encoder.diameter) for scale in _SCALES]
    votes += [encoder.read(part) for part in (grey[cut:], grey[:-cut], grey[:, cut:], grey[:, :-cut])]
    return max(vote.share for vote in votes)
