"""Quantities that follow from a field's channels: by automatic differentiation, or point by point.

Each is computed from the field as it is steered, in the world's axes. So those that need a metric are right under
shear too, where no rule could get them from their values at rest.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

import torch
from torch import Tensor

from sinr_viewer.fields.channels import Channel
from sinr_viewer.fields.units import per_length, squared
from sinr_viewer.geometry import FieldType

DIRECTION_COLOURS = "direction colours"
_CHUNK = 16_384  # Points. The graph of one chunk is held at a time.


@dataclass(frozen=True)
class Quantity:
    """`compute` takes the `source` channel's values, or if it `differentiates`, their (N, *shape, d) derivatives.

    The values of any `others` follow.
    """

    source: str
    channel: Channel
    compute: Callable[..., Tensor]
    differentiates: bool = False
    others: tuple[str, ...] = ()
    degree: int = 1  # It grows as this power of its source.


@lru_cache(maxsize=32)
def quantities_of(named: tuple[tuple[str, Channel], ...], position_unit: str) -> dict[str, Quantity]:
    """The first channel to give a quantity gives it its plain name. After that it is "gradient of pressure"."""
    found: dict[str, Quantity] = {}
    channels = dict(named)
    for source, channel in channels.items():
        others = tuple(name for name, other in channels.items() if other.completes == source)
        rates = _derivatives(source, channel.type, *per_length(channel.unit, position_unit))
        for name, quantity in (*rates, *_parts(source, channel, others)):
            found[f"{name} of {source}" if name in found or name in channels else name] = quantity
    # A shape's grids are linear, and it has its normal already.
    return {} if "occupancy" in channels else found


def _derivatives(source: str, kind: FieldType, factor: float, unit: str) -> Iterator[tuple[str, Quantity]]:
    dim = kind.dim

    def rate(
        result: FieldType, compute: Callable[[Tensor], Tensor], *, metric: bool = True, unit: str = unit
    ) -> Quantity:
        return Quantity(
            source, Channel(result, unit, metric=metric), lambda j: compute(factor * j), differentiates=True
        )

    if kind == FieldType.vector(dim):
        spin = FieldType(2, odd=True) if dim == 2 else FieldType(3, upper=1, odd=True, weight=-1 / 3)
        yield "vorticity", rate(spin, _curl)
        yield "divergence", rate(FieldType(dim), _trace, metric=False)
        yield "strain rate", rate(FieldType.tensor(dim), lambda j: (j + j.mT) / 2)
        # Half of |rotation|² − |strain|².
        yield (
            "Q-criterion",
            replace(rate(FieldType(dim), lambda j: -_trace(j @ j) / 2, metric=False, unit=squared(unit)), degree=2),
        )
    if kind.rank < 2 and not (kind.normalised or kind.multivector or kind.frequency or kind.colour):
        yield "gradient", rate(replace(kind, lower=kind.lower + 1), lambda j: j, metric=False)


def _parts(source: str, channel: Channel, others: tuple[str, ...]) -> Iterator[tuple[str, Quantity]]:
    kind, dim = channel.type, channel.type.dim

    def part(
        result: FieldType, compute: Callable[[Tensor], Tensor], *, metric: bool = True, unit: str = channel.unit
    ) -> Quantity:
        return Quantity(source, Channel(result, unit, metric=metric), compute)

    if kind.symmetric and channel.positive:
        yield DIRECTION_COLOURS, part(FieldType(dim, upper=1, weight=-1 / dim), _direction, unit="")
        yield "anisotropy", part(FieldType(dim), _anisotropy, unit="")
        yield "mean diffusivity", part(FieldType(dim), lambda t: _trace(t) / dim)
    elif kind.symmetric:
        yield "von Mises", replace(part(FieldType(dim), _von_mises), others=others)
        yield "largest principal", part(FieldType(dim), lambda t: _principal(t)[0][:, -1])
        yield "smallest principal", part(FieldType(dim), lambda t: _principal(t)[0][:, 0])
    elif kind.multivector:
        yield "scalar part", part(FieldType(dim), lambda m: m[:, 0], metric=False)
        yield "vector part", part(FieldType.vector(dim), lambda m: m[:, 1 : dim + 1], metric=False)
        if dim == 3:  # As the plane's normal, with the plane's area as its length.
            normal = FieldType(3, lower=1, odd=True, weight=1)
            yield "bivector part", part(normal, lambda m: m[:, [6, 5, 4]] * m.new_tensor([1, -1, 1]), metric=False)
        yield "pseudo-scalar part", part(FieldType(dim, odd=True, weight=1), lambda m: m[:, -1], metric=False)


def _trace(matrices: Tensor) -> Tensor:
    return matrices.diagonal(dim1=1, dim2=2).sum(1)


def _principal(tensors: Tensor) -> tuple[Tensor, Tensor]:
    """Rising eigenvalues and their vectors. MPS has no kernel for them, and CUDA's fails on large batches."""
    sizes, axes = torch.linalg.eigh(tensors.cpu())
    return sizes.to(tensors.device), axes.to(tensors.device)


def _von_mises(tensors: Tensor, *outside: Tensor) -> Tensor:
    """`outside` a 2D field's plane there may be a normal stress, and a vector of shears."""
    trace = _trace(tensors) + sum(part for part in outside if part.ndim == 1)
    squares = _trace(tensors @ tensors) + sum(p.square() if p.ndim == 1 else 2 * p.square().sum(1) for p in outside)
    return (1.5 * squares - 0.5 * trace**2).clamp(min=0).sqrt()


def _curl(jacobians: Tensor) -> Tensor:
    spin = jacobians - jacobians.mT
    return spin[:, 1, 0] if spin.shape[1] == 2 else spin[:, [2, 0, 1], [1, 2, 0]]


def _anisotropy(tensors: Tensor) -> Tensor:
    """The fractional anisotropy, from 0 to 1."""
    dim, unit = tensors.shape[1], tensors / _trace(tensors)[:, None, None]
    return ((dim - 1 / _trace(unit @ unit)) / (dim - 1)).clamp(min=0).sqrt()


def _direction(tensors: Tensor) -> Tensor:
    """Red, green and blue: the principal direction's x, y and z without their signs, times the anisotropy."""
    return _principal(tensors)[1][:, :, -1].abs() * _anisotropy(tensors)[:, None]


def derive(
    quantity: Quantity,
    source: Callable[[Tensor, Tensor | None], Mapping[str, Tensor]],
    points: Tensor,
    times: Tensor | None,
) -> Tensor:
    """`source` evaluates the quantity's channels."""
    if not quantity.differentiates or not len(points):
        values, *others = source(points, times).values()
        return quantity.compute(
            values[..., None].expand(*values.shape, points.shape[1]) if quantity.differentiates else values, *others
        )
    parts, keep = [], points.requires_grad
    for start in range(0, len(points), _CHUNK):
        with torch.enable_grad():
            x = points[start : start + _CHUNK] if keep else points[start : start + _CHUNK].clone().requires_grad_()
            values = source(x, None if times is None else times[start : start + _CHUNK])[quantity.source]
            totals = values.reshape(len(x), -1).sum(0)
            rows = [torch.autograd.grad(total, x, retain_graph=True, create_graph=keep)[0] for total in totals]
        parts.append(quantity.compute(torch.stack(rows, dim=1).view(*values.shape, -1)))
    return torch.cat(parts)
