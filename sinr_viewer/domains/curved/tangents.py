"""Between coefficients in a surface's frames and values in space, and from one tangent plane to another."""

import numpy as np

from sinr_viewer.errors import InputError
from sinr_viewer.geometry import Array, FieldType

OPPOSED = -0.1234  # No cosine that a machined part has, so rounding never decides which way a normal faces.


def unit(vectors: Array) -> Array:
    return vectors / np.sqrt(np.vecdot(vectors, vectors)).clip(min=1e-300)[..., None]


def any_frames(normals: Array) -> Array:
    """(N, 3, 2), right-handed about (N, 3) unit normals."""
    first = unit(np.cross(normals, np.eye(3)[np.abs(normals).argmin(axis=1)]))
    return np.stack([first, np.cross(normals, first)], axis=-1)


def in_space(kind: FieldType, *, two_sided: bool) -> FieldType:
    """The 3D type of a 2D one that lies along a surface.

    A frequency k is a tensor with k indices. Where there is no outer side to take a sign from, a sign-flip is a
    vector along the normal.
    """
    if kind.multivector or (kind.odd and kind.shape and not two_sided):
        raise InputError("A multivector cannot lie along a surface, nor a pseudo-vector along one with only one side.")
    weight = kind.weight * 2 / 3
    if kind.odd and not two_sided:
        return FieldType(3, upper=1, odd=True, weight=weight - 1 / 3)
    if kind.frequency:
        return FieldType(3, kind.frequency, odd=kind.odd, weight=-kind.frequency / 3, symmetric=kind.frequency == 2)
    return FieldType(3, kind.upper, kind.lower, kind.odd, weight, kind.normalised, kind.symmetric, colour=kind.colour)


def embedded(kind: FieldType, spatial: FieldType, frames: Array, coefficients: Array) -> Array:
    """(N, size) values of the `spatial` type, from (N, size) ones of the 2D `kind` in (N, 3, 2) frames."""
    return np.einsum("nij,nj->ni", _basis(kind, spatial, frames), coefficients) if spatial.rank else coefficients


def coefficients_of(kind: FieldType, spatial: FieldType, frames: Array, values: Array) -> Array:
    """The inverse, which leaves out what is not along the surface."""
    if not spatial.rank:
        return values
    return np.einsum("nij,ni->nj", _basis(kind, spatial, frames), values) / 2 ** max(kind.frequency - 1, 0)


def _basis(kind: FieldType, spatial: FieldType, frames: Array) -> Array:
    """(N, size in space, size in the plane)."""
    if not kind.shape:
        return np.cross(frames[..., 0], frames[..., 1])[..., None]
    basis = factor = frames[..., :1] + 1j * frames[..., 1:] if kind.frequency else frames
    for _ in range(spatial.rank - 1):
        sizes = basis.shape[1] * 3, basis.shape[2] * factor.shape[2]
        basis = np.einsum("nab,ncd->nacbd", basis, factor).reshape(len(frames), *sizes)
    return np.concatenate([basis.real, basis.imag], axis=2) if kind.frequency else basis


def transported(values: Array, rank: int, one: Array, other: Array) -> Array:
    """(…, 3^rank) values, turned by the least rotation from one (…, 3) unit normal to the other."""
    middle = one + other
    share = middle / (1 + np.vecdot(one, other)).clip(min=1e-12)[..., None]
    for _ in range(rank):  # Each round turns the first index, and makes it the last.
        rows = values.reshape(*values.shape[:-1], 3, 3 ** (rank - 1)).swapaxes(-1, -2)
        rows = (
            rows
            + 2 * np.vecdot(rows, one[..., None, :])[..., None] * other[..., None, :]
            - (np.vecdot(rows, middle[..., None, :])[..., None] * share[..., None, :])
        )
        values = rows.reshape(values.shape)
    return values


def facing(normals: Array, others: Array, least: float = 0.0) -> Array:
    """The normals, reversed where their cosine with the others is below the `least`."""
    return np.where((np.vecdot(normals, others) < least)[..., None], -normals, normals)
