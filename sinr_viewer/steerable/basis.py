"""The kernels that obey K(gx) = ρ_out(g) K(x) ρ_in(g)⁻¹.

An element of the basis is R(|x|) (A cos mφ + B sin mφ). No turn or mirror changes |x| or mixes two frequencies m, so
the constraint only asks that the pair of matrices (A, B) be invariant under ρ_out ⊗ ρ_in ⊗ irrep(m). The mean over
the group projects onto those pairs.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, partial
from math import comb, factorial, pi, prod, sqrt

import numpy as np

from sinr_viewer.errors import InputError
from sinr_viewer.geometry import Array, FieldType
from sinr_viewer.geometry.groups import PlaneGroup
from sinr_viewer.steerable.fields import Fields, Kind
from sinr_viewer.steerable.resampling import offsets

LARGEST_SIZE = 31
_MOST_NUMBERS = 250_000_000  # In a basis.


@cache
def solutions(group: PlaneGroup, takes: Kind, gives: Kind, frequency: int) -> Array:
    """(count, out, in, waves): an orthonormal basis of the invariant (A, B), or at the frequency 0 of A alone.

    It is Gram-Schmidt on the projections of the unit vectors, in their order. Unlike an SVD's, that result is the
    same on every machine, so stored weights keep their meaning.
    """
    kinds = (gives, takes, FieldType(2, frequency=frequency))
    fastest = sum(kind.frequency + kind.rank + kind.multivector for kind in kinds if isinstance(kind, FieldType))
    rhos = [np.array([kind.rho(g) for g in group.elements(fastest)]) for kind in kinds]
    left = np.einsum("goo,gii,gww->oiw", *rhos) / len(rhos[0])  # How much of each unit vector is not yet spanned.
    found = np.zeros((round(left.sum()), *left.shape))
    for count in range(len(found)):
        index = np.unravel_index(first := np.argmax(left > 1e-6), left.shape)
        projected = np.einsum("go,gi,gw->oiw", *(rho[..., i] for rho, i in zip(rhos, index, strict=True)))
        fresh = projected / len(rhos[0]) - np.tensordot(found.reshape(len(found), -1)[:, first], found, 1)
        found[count] = fresh / np.linalg.norm(fresh)
        left -= found[count] ** 2
    found.flags.writeable = False
    return found


def _waves(points: Array, size: int, frequency: int, nodes: int) -> Array:
    """(waves, …): R cos mφ and R sin mφ, of unit norm. R is Gauss-Laguerre: a polynomial times a Gaussian."""
    # A wider Gaussian would be cut off by the kernel's edge, and a narrower one's spectrum by the grid.
    width = 0.34 * sqrt(size)
    z = (points[..., 0] + 1j * points[..., 1]) / width
    squares = np.abs(z) ** 2
    terms = (comb(nodes + frequency, nodes - i) * (-squares) ** i / factorial(i) for i in range(nodes + 1))
    scale = sqrt((1 + bool(frequency)) * factorial(nodes) / factorial(nodes + frequency) / pi) / width
    values = scale * z**frequency * sum(terms) * np.exp(-squares / 2)
    return np.array([values.real, values.imag])[: 1 + bool(frequency)]


def fine_points(size: int) -> Array:
    """(N, 2), a third of a pixel apart, as far out as a kernel of this size reaches."""
    return offsets(3 * size + 18, 3 * size + 18).numpy().reshape(-1, 2) / 3


@lru_cache(maxsize=4)
def _quadrature(size: int) -> tuple[Array, Array]:
    """Fine points, and the weights that take a kernel's values there to its (size, size) pixels.

    The pixels stand for a smooth picture: the one that Gaussian-process regression puts through them. Convolving with
    that, rather than sampling the kernel at the pixels, leaves a third of the error at other angles.
    """

    def covariance(points: Array, others: Array) -> Array:
        squares = (points**2).sum(1)[:, None] + (others**2).sum(1) - 2 * points @ others.T
        return np.exp(-squares / (2 * 1.5**2)) + 1e-3 * np.exp(-squares / (2 * 0.6**2))

    pixels, fine = offsets(size, size).numpy().reshape(-1, 2), fine_points(size)
    weights = np.linalg.solve(covariance(pixels, pixels), covariance(pixels, fine)) / 9
    return fine, weights.T.reshape(-1, size, size)


def _waves_on_grid(size: int, frequency: int, nodes: int) -> Array:
    points, weights = _quadrature(size)
    return np.tensordot(_waves(points, size, frequency, nodes), weights, 1) if size > 1 else np.ones((1, 1, 1))


@dataclass(frozen=True)
class KernelBasis:
    """The basis between two fields, for kernels of `size` pixels.

    The `band` is the highest degree of the polynomials, m + 2 × the rings at which R is 0. Past the default, the pixel
    grid aliases them.

    >>> len(KernelBasis(Fields.of("O(2)", "trivial"), Fields.of("O(2)", "vector"), size=5))
    2
    """

    takes: Fields
    gives: Fields
    size: int = 5
    band: int | None = None

    def __post_init__(self) -> None:
        if self.takes.group != self.gives.group:
            raise InputError(f"No kernel joins {self.takes} to {self.gives}: the groups differ.")
        if self.size not in range(1, LARGEST_SIZE + 1, 2) or (self.band or 0) not in range(self.size):
            raise InputError(f"A kernel's size is odd and at most {LARGEST_SIZE}, and its band is less than its size.")

    @cached_property
    def _blocks(self) -> list[tuple[int, int, int, int, Array]]:
        """The frequency, the nodes, the first row and column, and the solutions there."""
        band = {1: 0, 3: 2, 5: 3}.get(self.size, (self.size + 3) // 2) if self.band is None else self.band
        starts = [np.cumsum([0, *fields.sizes]).tolist() for fields in (self.gives, self.takes)]
        return [
            (frequency, nodes, row, column, solutions(self.takes.group, takes, gives, frequency))
            for gives, row in zip(self.gives.kinds, starts[0], strict=False)
            for takes, column in zip(self.takes.kinds, starts[1], strict=False)
            for frequency in range(band + 1)
            for nodes in range((band - frequency) // 2 + 1)
        ]

    @property
    def labels(self) -> list[tuple[int, int]]:
        """Each element's angular frequency m, and its radial nodes."""
        return [(frequency, nodes) for frequency, nodes, *_, found in self._blocks for _ in found]

    def __len__(self) -> int:
        return len(self.labels)

    def __call__(self, points: Array, which: slice = slice(None)) -> Array:
        """(elements, out, in, …): the continuous basis at (…, 2) offsets in pixels."""
        return self._assembled(partial(_waves, points, self.size), which)

    def on_grid(self) -> Array:
        """(elements, out, in, size, size), as conv2d takes them."""
        return self._assembled(partial(_waves_on_grid, self.size), slice(None))

    def waves(self, points: Array) -> Array:
        """(J, …): the J functions that all elements are made of, at (…, 2) offsets. The first is the Gaussian."""
        return np.concatenate(
            [_waves(points, self.size, *label) for label in dict.fromkeys(b[:2] for b in self._blocks)]
        )

    def on_waves(self) -> Array:
        """(elements, out, in, J): how much of each of those it has."""
        labels = list(dict.fromkeys(block[:2] for block in self._blocks))
        ends = np.cumsum([1 + bool(frequency) for frequency, _ in labels])
        ones = dict(zip(labels, np.split(np.eye(ends[-1]), ends[:-1]), strict=True))
        return self._assembled(lambda frequency, nodes: ones[frequency, nodes], slice(None))

    def _assembled(self, waves: Callable[[int, int], Array], which: slice) -> Array:
        elements, waves = [(block[:4], pair) for block in self._blocks for pair in block[4]][which], cache(waves)
        shape = len(elements), self.gives.size, self.takes.size, *waves(0, 0).shape[1:]
        if prod(shape) > _MOST_NUMBERS:
            raise InputError(
                f"The basis from {self.takes.names} to {self.gives} is too large. Use a smaller N or size."
            )
        values = np.zeros(shape)
        for value, ((frequency, nodes, row, column), pair) in zip(values, elements, strict=True):
            block = np.tensordot(pair, waves(frequency, nodes), 1)
            value[row : row + len(pair), column : column + pair.shape[1]] = block
        return values


def invariants(fields: Fields) -> Array:
    """(count, channels): an orthonormal basis of the values that no element of the group changes."""
    return KernelBasis(Fields.of(fields.group, "trivial"), fields, 1).on_grid()[:, :, 0, 0, 0]
