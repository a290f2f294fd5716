"""Conjugate gradients, for many systems at once."""

from collections.abc import Callable

from torch import Tensor

Linear = Callable[[Tensor], Tensor]


def solved(
    matrix: Linear, residual: Tensor, start: Tensor, precondition: Linear, steps: int, systems: int = 0
) -> Tensor:
    """So many steps from the `start`, whose `residual` this is. The first axes count the `systems`."""

    def dot(a: Tensor, b: Tensor) -> Tensor:
        return (a * b).sum(tuple(range(systems, a.ndim)), keepdim=True)

    solution, direction = start.clone(), precondition(residual)
    size = dot(residual, direction)
    done = 1e-11 * size + 1e-30  # Beyond that, float32's rounding would drive a system astray.
    for _ in range(steps):
        change = matrix(direction)
        length = (size / dot(direction, change).clamp(min=1e-35)).where(size > done, 0)
        solution.addcmul_(direction, length)
        residual = residual.addcmul(change, length, value=-1)
        fresh, before = precondition(residual), size
        size = dot(residual, fresh)
        direction = fresh.addcmul(direction, size / before.clamp(min=1e-35))
    return solution
