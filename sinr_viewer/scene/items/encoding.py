"""The sliders move only what an encoder sees, a cloud or a picture, and the field follows through the encoder."""

from functools import lru_cache

import numpy as np
import torch

from sinr_viewer.errors import InputError
from sinr_viewer.fields import Field, FieldLike, Picture
from sinr_viewer.fields.encoders.pictures import SIDE, PictureEncoder
from sinr_viewer.geometry import Transform
from sinr_viewer.scene.items.actions import CLOUD, PICTURE
from sinr_viewer.steerable.resampling import moved, shrunk
from sinr_viewer.views.kinds.clouds import cloud_of

_ACROSS = 2 * SIDE  # Pixels across the disc of the picture that is turned.


def require_encoder(field: FieldLike, action: str) -> None:
    name = field.about.name
    if action == CLOUD and not (isinstance(field, Field) and field.follows_clouds):
        raise InputError(f"{name} cannot follow a cloud: it has no encoder for clouds, or it is symmetric.")
    if action == PICTURE and not (isinstance(field, Field) and field.follows_pictures):
        raise InputError(f"{name} cannot follow a picture: it has no encoder for pictures, or its frame tells no pose.")
    if action == PICTURE and not field.pictures:
        raise InputError(f"The frames of {name} are not here. Set SINR_DATA, or download them.")


def encoded_pose(field: FieldLike, pose: Transform) -> Transform:
    """What the encoder makes of the cloud or the picture in this pose.

    A picture's encoder reads only a turn and a mirror, so its canvas goes along with any move and scale.
    """
    assert isinstance(field, Field)
    if not isinstance(field.encoder, PictureEncoder):
        return field.encode(pose @ cloud_of(field)).latent.to_world @ field.latent.to_world.inverse()
    placed = field.box @ field.encoder.frame_box.inverse()
    seen, centre = pose @ placed, (field.encoder.size - 1) / 2
    vote = field.encoder.read(moved(_grey(field.pictures[0]), seen.matrix / seen.mean_scale)[0, 0], _ACROSS)
    return Transform(vote.matrix * seen.mean_scale, seen @ centre) @ Transform.translate(-centre) @ placed.inverse()


def describe_gap(encoded: Transform, pose: Transform, action: str) -> str:
    step, what = encoded @ pose.inverse(), "cloud" if action == CLOUD else "picture"
    if step.mirrors:
        return f"The encoder's frame has the other hand than the {what}'s."
    cosine = (np.trace(step.matrix) / step.mean_scale - (step.dim - 2)) / 2
    return f"The encoder's frame is {np.degrees(np.arccos(np.clip(cosine, -1, 1))):.2f}° from the {what}'s."


@lru_cache(maxsize=4)
def _grey(picture: Picture) -> torch.Tensor:
    grey = torch.tensor(picture.pixels).float().mean(2)
    return shrunk(grey, min(grey.shape) / _ACROSS, (_ACROSS + 8, _ACROSS + 8))[None, None]
