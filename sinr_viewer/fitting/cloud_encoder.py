"""Training a shape's encoder, on clouds that are drawn from the fitted surface."""

import dataclasses

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sinr_viewer.domains.surface import points_on
from sinr_viewer.errors import InputError
from sinr_viewer.extract.previews import preview
from sinr_viewer.fields import Field
from sinr_viewer.fields.about import EncoderReport
from sinr_viewer.fields.encoders.clouds import Encoder, beside, invariants, standardised, turn_of
from sinr_viewer.fitting.adam import Adam
from sinr_viewer.fitting.training import Run

_POOL = 30_000
_CLOUDS, _POINTS, _SHOWN = 24, 1024, 160  # A step's clouds, their points, and how many of those the MLPs see.
_LOST = 25.0  # Degrees. A shape whose frame is this far off for a fifth of its clouds has a symmetry.


def with_encoder(field: Field, run: Run) -> Field:
    """The field with an encoder. Its record says how well that does, and which shapes are too symmetric for one."""
    shapes = {name: field.member(name) for name in field.members} or {field.about.name: field}
    generator = torch.Generator().manual_seed(run.seed)
    pools, centres, sizes = standardised(torch.stack([_pool(shape) for shape in shapes.values()]))
    encoder = _untrained(len(shapes), generator)
    encoder.centres, encoder.sizes = centres[:, 0], sizes[:, 0, 0]
    features = invariants(standardised(_clouds(pools, 200, generator)[0])[0]).flatten(0, 1).double()
    spreads, axes = torch.linalg.eigh(features.T.cov())
    encoder.mean, encoder.whitening = features.mean(0).float(), (axes / (spreads + 1e-4 * spreads.max()).sqrt()).float()
    run.train_encoder(field, Adam(encoder, rate=8e-3), lambda: _loss(encoder, pools, generator))
    if run.stopped:
        return field
    encoder.requires_grad_(False).double()
    angles = dict(zip(shapes, _angles(encoder, pools, generator), strict=True))
    symmetric = [name for name, errors in angles.items() if np.quantile(errors, 0.8) > _LOST]
    record = EncoderReport(
        {name: float(np.median(angles[name])) for name in shapes if name not in symmetric}, symmetric
    )
    about = dataclasses.replace(field.about, fit=dataclasses.replace(field.about.fit, encoder=record))
    return dataclasses.replace(field, encoder=encoder, about=about)


def _pool(shape: Field) -> Tensor:
    mesh = preview(shape, 96)
    if not len(mesh.faces):
        raise InputError(f"{shape.about.name} has no surface yet. Fit it for longer.")
    return torch.from_numpy(points_on(shape.latent.to_world.inverse() @ mesh, _POOL)[0]).float()


def _untrained(members: int, generator: torch.Generator) -> Encoder:
    with torch.device("meta"):
        encoder = Encoder(members=members)
    for weight in encoder.to_empty(device="cpu").parameters():
        bound = (
            (6 / weight.shape[1]) ** 0.5 if weight.ndim == 2 and len(weight) > 16 else 0.3 if len(weight) > 16 else 0.01
        )
        nn.init.uniform_(weight, -bound, bound, generator)
    return encoder


def _clouds(pools: Tensor, count: int, generator: torch.Generator) -> tuple[Tensor, Tensor]:
    """Clouds as they lie at rest, and their members."""
    which = torch.arange(count) % len(pools)
    picks = torch.randint(_POOL, (count, _POINTS), generator=generator) + _POOL * which[:, None]
    clouds = pools.flatten(0, 1).index_select(0, picks.flatten()).view(count, _POINTS, 3)
    return clouds, functional.one_hot(which, len(pools)).float()


def _loss(encoder: Encoder, pools: Tensor, generator: torch.Generator) -> Tensor:
    """The first two MLPs see only invariants, so they need no random poses. The third learns to undo small ones."""
    clouds, members = _clouds(pools, _CLOUDS, generator)
    features, some = encoder.features(standardised(clouds)[0])[:, :_SHOWN], clouds[:, :_SHOWN]
    loss = (encoder.guess(beside(features, members)) - some).square().mean()
    loss = loss + 0.1 * functional.cross_entropy(encoder.pick(features).mean(1), members)
    reach = 0.3 * torch.rand(_CLOUDS, 1, generator=generator) ** 2
    twists = torch.randn(_CLOUDS, 7, generator=generator) * reach * torch.tensor([1, 1, 1, 0.3, 0.3, 0.3, 0.15])
    moved = twists[:, None, 6:].exp() * some @ turn_of(twists[:, :3]).mT + twists[:, None, 3:6]
    wrong = encoder.vote(beside(moved, members)).mean(1) - twists
    return loss + (wrong.norm(dim=1) / (0.1 + reach[:, 0])).mean()


def _angles(encoder: Encoder, pools: Tensor, generator: torch.Generator) -> list[np.ndarray]:
    """For each member, how far the frame is off, on fresh clouds. A wrong hand or member counts as 180°."""
    clouds, members = _clouds(pools, 60 * len(pools), generator)
    picked, frames, _ = encoder(clouds.double())
    volumes = torch.linalg.det(frames)
    cosines = (frames.diagonal(dim1=1, dim2=2).sum(1) / volumes.abs() ** (1 / 3) - 1) / 2
    angles = cosines.clamp(-1, 1).acos().rad2deg().where((volumes > 0) & (picked == members).all(1), 180)
    return list(angles.view(-1, len(pools)).T.numpy())
