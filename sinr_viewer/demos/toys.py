"""The shapes of the family demo."""

import numpy as np

from sinr_viewer.data import Dataset, read
from sinr_viewer.geometry import Array


def toy_shapes() -> list[Dataset]:
    """A die and a pawn, which are symmetric, and a jack with four unlike arms, which is not."""
    from skimage.measure import marching_cubes

    line = np.linspace(-1.2, 1.2, 97)
    x = np.stack(np.meshgrid(line, line, line, indexing="ij"), axis=-1)

    def rod(start: tuple[float, ...], end: tuple[float, ...], radius: float) -> Array:
        along = np.subtract(end, start)
        share = ((x - start) @ along / (along @ along or 1)).clip(0, 1)
        return np.linalg.norm(x - start - share[..., None] * along, axis=-1) - radius

    def merged(*parts: Array) -> Array:
        return -np.log(sum(np.exp(-16 * part) for part in parts)) / 16

    tips = [((0.8, 0.45, 0), 0.2), ((-0.55, 0.6, 0.3), 0.33), ((-0.2, -0.8, 0.1), 0.16), ((0.25, -0.2, -0.55), 0.25)]
    base = np.hypot((np.hypot(x[..., 0], x[..., 2]) - 0.5).clip(min=0), x[..., 1] + 0.75) - 0.2
    distances = {
        "jack": merged(rod((0, 0, 0), (0, 0, 0), 0.45), *(rod((0, 0, 0), *tip) for tip in tips)),
        "die": np.linalg.norm((np.abs(x) - 0.55).clip(min=0), axis=-1) - 0.25,
        "pawn": merged(base, rod((0, -0.5, 0), (0, 0.3, 0), 0.25), rod((0, 0.55, 0), (0, 0.55, 0), 0.42)),
    }
    meshes = {name: marching_cubes(distance, 0.0, spacing=(0.025,) * 3)[:2] for name, distance in distances.items()}
    return [read(points.astype(np.float64) - 1.2, faces=faces, name=name) for name, (points, faces) in meshes.items()]
