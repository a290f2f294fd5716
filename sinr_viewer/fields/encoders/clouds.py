"""From a cloud of points on a shape to its latent z, equivariantly.

The points are centred and brought to one size. MLPs see only numbers that no rotation or mirror changes, and they
only weight the points' own vectors. Means over the points forget their order. So z follows the cloud exactly.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sinr_viewer.errors import InputError
from sinr_viewer.geometry import Array

INVARIANTS = 16
_FEWEST_POINTS, _MOST_POINTS = 30, 200_000
_ROUNDS = 4


def _mlp(inputs: int, width: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, width), nn.SiLU(), nn.Linear(width, width), nn.SiLU(), nn.Linear(width, outputs)
    )


class Encoder(nn.Module):
    """Clouds are (…, N, 3). `guess` says where on the shape each point is, `pick` which of the `members` the shape
    is, and `vote` how a pose that is nearly right should change."""

    kind = "cloud"
    mean: Tensor
    whitening: Tensor
    centres: Tensor
    sizes: Tensor

    def __init__(self, *, members: int, width: int = 64) -> None:
        super().__init__()
        self.settings = {"members": members, "width": width}
        self.guess, self.pick = _mlp(INVARIANTS + members, width, 3), _mlp(INVARIANTS, width, members)
        self.vote = _mlp(3 + members, width, 7)
        # The centre and the size of each member's surface, in its local coordinates.
        shapes = {"mean": (INVARIANTS,), "whitening": (INVARIANTS,) * 2, "centres": (members, 3), "sizes": (members,)}
        for name, shape in shapes.items():
            self.register_buffer(name, torch.zeros(shape))

    def forward(self, cloud: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Which member it is, as one 1 among 0s, and z's frame and origin."""
        unit, centre, size = standardised(cloud)
        features = self.features(unit)
        member = functional.one_hot(self.pick(features).mean(-2).argmax(-1), self.settings["members"]).to(cloud)
        frame = _orthogonal(unit.mT @ self.guess(beside(features, member)))
        shift, scale = torch.zeros_like(centre), torch.ones_like(size)
        for _ in range(_ROUNDS):
            twist = self.vote(beside((unit - shift) @ frame / scale, member)).mean(-2, keepdim=True)
            shift = shift + scale * twist[..., 3:6] @ frame.mT
            frame, scale = frame @ turn_of(twist[..., 0, :3]), scale * twist[..., 6:].exp()
        frame = frame * (size * scale) / (member @ self.sizes)[..., None, None]
        return member, frame, (centre + size * shift - (member @ self.centres)[..., None, :] @ frame.mT)[..., 0, :]

    def features(self, unit: Tensor) -> Tensor:
        return (invariants(unit) - self.mean) @ self.whitening


def standardised(cloud: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The cloud with its mean at 0 and an RMS radius of 1, and that mean and radius."""
    centre = cloud.mean(-2, keepdim=True)
    size = (cloud - centre).square().sum(-1, keepdim=True).mean(-2, keepdim=True).sqrt()
    return (cloud - centre) / size, centre, size


def invariants(unit: Tensor) -> Tensor:
    """Each point's products with itself and with the cloud's moments."""
    spread = 3 * unit.mT @ unit / unit.shape[-2]
    images = [unit, unit @ spread, unit @ spread @ spread]
    squares = torch.stack([(image * unit).sum(-1) for image in images], dim=-1)
    moments = unit.mT @ squares / unit.shape[-2]
    pairs = (unit[..., :, None] * unit[..., None, :]).flatten(-2)
    third = (pairs @ (pairs.mT @ unit) / unit.shape[-2] * unit).sum(-1, keepdim=True)
    shape = torch.stack(
        [image.square().sum(-1).mean(-1, keepdim=True).expand_as(third[..., 0]) for image in images[1:]], -1
    )
    return torch.cat([squares, *(image @ moments for image in images), third, third * squares[..., :1], shape], dim=-1)


def beside(features: Tensor, member: Tensor) -> Tensor:
    return torch.cat([features, member[..., None, :].expand(*features.shape[:-1], -1)], dim=-1)


def turn_of(vectors: Tensor) -> Tensor:
    """The rotation about each vector, by its length."""
    axes = torch.eye(3).to(vectors).expand(*vectors.shape[:-1], 3, 3)
    return torch.linalg.matrix_exp(torch.linalg.cross(axes, vectors[..., None, :].expand_as(axes)))


def _orthogonal(matrix: Tensor) -> Tensor:
    """The nearest rotation or mirror."""
    left, _, right = torch.linalg.svd(matrix)
    return left @ right


def thinned(cloud: Tensor) -> Tensor:
    """Of a large cloud, every so many points by their distance from its centre, which no pose or order changes."""
    if len(cloud) <= _MOST_POINTS:
        return cloud
    return cloud[(cloud - cloud.mean(0)).norm(dim=1).argsort()[:: -(-len(cloud) // _MOST_POINTS)]]


def require_surface(points: Array, name: str) -> None:
    """(N, 3) finite points that could be a scan."""
    if (count := len(np.unique(points[:: len(points) // 5000 + 1], axis=0))) < _FEWEST_POINTS:
        raise InputError(f"{name}: has {count} distinct points, and at least {_FEWEST_POINTS} are needed.")
    spreads = np.linalg.eigvalsh(np.cov((points - points[0]).T))
    if spreads[1] < 1e-10 * spreads[2]:
        raise InputError(f"{name}: its points lie on one line, so they describe no surface.")
