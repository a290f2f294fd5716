"""The network that a SINR is compared with: an MLP that takes x and z as plain inputs."""

import dataclasses
from collections.abc import Callable
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from sinr_viewer.errors import InputError
from sinr_viewer.extract import has_surface
from sinr_viewer.fields import Field, FieldLike, FitReport, Mask, Support
from sinr_viewer.fields.channels import shape_channels
from sinr_viewer.fields.wrapped import ModuleField
from sinr_viewer.fitting.adam import Adam
from sinr_viewer.geometry import Array, Transform
from sinr_viewer.geometry.latent import LatentTensors

MOST_WEIGHTS = 60_000  # A larger MLP could not be evaluated at every tick of a drag.
_POSES, _POINTS_PER_POSE, _BATCH = 1024, 96, 512


class PlainNetwork(nn.Module):
    """Three layers of sines on (x, z's vectors, z's origin, time), each brought to a size of about 1."""

    def __init__(self, inputs: Array, outputs: Array, weights: int, generator: torch.Generator) -> None:
        super().__init__()
        a, b = inputs.shape[1], outputs.shape[1]
        width = min(range(4, 1024), key=lambda w: abs((a + 1) * w + 2 * (w + 1) * w + (w + 1) * b - weights))
        self.width: int = width
        with torch.device("meta"):
            self.layers = nn.ModuleList(nn.Linear(*pair) for pair in pairwise([a, width, width, width, b]))
        for weight in self.to_empty(device="cpu").parameters():
            bound = (3 / weight.shape[1]) ** 0.5 if weight.ndim == 2 else 0.5
            nn.init.uniform_(weight, -bound, bound, generator)
        self.centre, self.spread = torch.from_numpy(inputs.mean(axis=0)), torch.from_numpy(inputs.std(axis=0))
        self.size = torch.from_numpy(np.sqrt((outputs**2).mean(axis=0)).clip(min=1e-300))

    def forward(self, x: Tensor, z: LatentTensors, *time: Tensor) -> Tensor:
        latent = torch.cat([z.frame.flatten(), z.origin]).expand(len(x), -1)
        return self.body(self.normalised(torch.column_stack([x, latent, *time]))) * self.size

    def normalised(self, inputs: Tensor) -> Tensor:
        return ((inputs - self.centre) / self.spread).to(next(self.parameters()).dtype)

    def body(self, values: Tensor) -> Tensor:
        for layer in self.layers[:-1]:
            values = layer(values).sin()
        return self.layers[-1](values)


class PlainShape(PlainNetwork):
    """It learns the distance and the normal. All of its zero level is surface."""

    def __init__(self, inputs: Array, outputs: Array, weights: int, generator: torch.Generator) -> None:
        super().__init__(inputs, outputs, weights, generator)
        self.size[1:] *= 3  # So that the distance counts for more than the normal.
        next(self.parameters()).data[:, :3] *= 4  # A shape has finer detail than a flow.

    def forward(self, x: Tensor, z: LatentTensors, *time: Tensor) -> Tensor:
        distance, normal = super().forward(x, z).split([1, 3], dim=1)
        return torch.cat([(-((distance / self.size[0]) ** 2)).exp(), distance, nn.functional.normalize(normal)], dim=1)


def weights_of(module: nn.Module) -> int:
    """All that a file would store, whether trained or solved for."""
    return sum(weight.numel() for weight in module.state_dict().values())


def train_conventional(
    field: FieldLike,
    *,
    random_poses: bool,
    steps: int = 4000,
    seed: int = 0,
    on_step: Callable[[float], None] = lambda share: None,
) -> ModuleField:
    """A plain MLP with as many weights as `field`, trained on its values: at its own pose, or at random ones.

    The poses are any rotation, mirrored half of the time, a scale from 0.5 to 2, and a move of up to a quarter
    of the field's size. `on_step` hears the share that is done, and may raise to cancel.
    """
    if not isinstance(field, Field) or (has_surface(field) and "distance" not in field.channels):
        raise InputError(f"{field.about.name}: a conventional network learns from a fit of values or of a distance.")
    is_shape = has_surface(field)
    generator = torch.Generator().manual_seed(seed)
    # Both networks scale their inputs alike, by the spread that random poses give.
    inputs, outputs = _examples(field, seed, random_poses=True)
    weights = min(weights_of(field.network), MOST_WEIGHTS // (3 if is_shape else 1))
    network = (PlainShape if is_shape else PlainNetwork)(inputs, outputs, weights, generator)
    if not random_poses:
        inputs, outputs = _examples(field, seed, random_poses=False)
    x, y = network.normalised(torch.from_numpy(inputs)), (torch.from_numpy(outputs) / network.size).float()
    optimiser = Adam(network, rate=0.6 / network.width)
    for step in range(steps):
        on_step(step / steps)
        picks = torch.randint(len(x), (_BATCH,), generator=generator)
        with torch.enable_grad():
            optimiser.step((network.body(x[picks]) - y[picks]).square().mean(), 1 - step / steps)
    name = f"MLP, trained at {'random poses' if random_poses else 'one pose'}"
    about = dataclasses.replace(field.about, name=name, fit=FitReport())
    channels = shape_channels(field.about.position_unit) if is_shape else field.channels
    # A shape that fails may turn up anywhere in its box.
    support = Support(Mask(np.ones((8,) * 3, bool)), field.support.box) if is_shape else field.support
    return ModuleField(network.requires_grad_(False).double(), channels, field.latent, support, about)


def _examples(field: Field, seed: int, *, random_poses: bool) -> tuple[Array, Array]:
    rng, span, count = np.random.default_rng(seed), field.about.time_range, _POSES * _POINTS_PER_POSE
    points, channels = field.random_points(count, seed), dict(field.channels)
    if has_surface(field):
        points[::3], channels = (
            field.box @ rng.random(points[::3].shape),
            {n: channels[n] for n in ("distance", "normal")},
        )
    times = rng.uniform(*span, count) if span else None
    values, inputs, outputs = field(points, times), [], []
    for part in np.arange(count).reshape(_POSES, -1):
        g = _random_pose(field, rng) if random_poses else Transform.identity(field.dim)
        latent = g @ field.latent
        inputs.append(np.c_[g @ points[part], np.tile([*latent.frame.flat, *latent.origin], (len(part), 1))])
        moved = (channel.type.apply(g.matrix, values[name][part]) for name, channel in channels.items())
        outputs.append(np.column_stack([value.reshape(len(part), -1) for value in moved]))
    return np.column_stack([np.concatenate(inputs), *([] if times is None else [times])]), np.concatenate(outputs)


def _random_pose(field: Field, rng: np.random.Generator) -> Transform:
    turn, signs = np.linalg.qr(rng.normal(size=(field.dim, field.dim)))
    linear = Transform(turn * np.sign(signs.diagonal()) * 2 ** rng.uniform(-1, 1)).about(field.latent.origin)
    return Transform.translate(rng.uniform(-0.25, 0.25, field.dim) * field.box.sides.max()) @ linear
