"""Random points on a mesh or a cloud, drawn on line."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sinr_viewer.domains.surface import Discs
from sinr_viewer.geometry import Transform, TriangleMesh


class SurfacePoints:
    """Draws points evenly by area, with their normals, in the coordinates that `into` (a similarity) gives."""

    def __init__(self, shape: TriangleMesh | Discs, into: Transform, device: torch.device) -> None:
        def tensor(array: np.ndarray) -> Tensor:
            return torch.tensor(array, dtype=torch.float32, device=device)

        self.points = tensor(into @ shape.vertices)
        self.faces = (
            torch.as_tensor(np.ascontiguousarray(shape.faces), device=device)
            if isinstance(shape, TriangleMesh)
            else None
        )
        if isinstance(shape, TriangleMesh):
            crosses = TriangleMesh(into @ shape.vertices, shape.faces).crosses()
            areas = np.linalg.norm(crosses, axis=1) / 2
            self.normals = tensor(crosses / (2 * areas[:, None]).clip(min=1e-300))
        else:
            self.radii = tensor(shape.radii * into.mean_scale)
            areas = np.pi * (shape.radii * into.mean_scale) ** 2
            self.normals = tensor(shape.normals)
        self.area = float(areas.sum())
        # Integers, because float32 cannot tell millions of triangles apart and MPS has no float64.
        self.running = torch.as_tensor((np.cumsum(areas) / self.area * 2.0**52).astype(np.int64), device=device)

    def draw(self, count: int, generator: torch.Generator) -> tuple[Tensor, Tensor]:
        """(count, 3) points and their unit normals."""
        device = self.points.device
        draws = torch.randint(2**52, (count,), generator=generator, device=device)
        piece = torch.searchsorted(self.running, draws).clamp(max=len(self.running) - 1)
        normals = self.normals.index_select(0, piece)
        u, v = torch.rand(2, count, 1, generator=generator, device=device)
        if self.faces is None:
            across = torch.linalg.cross(normals, torch.randn(count, 3, generator=generator, device=device))
            reach = u.sqrt() * self.radii[piece, None]
            return self.points[piece] + reach * functional.normalize(across, dim=1), normals
        a, b, c = (self.points.index_select(0, corner) for corner in self.faces.index_select(0, piece).T)
        return torch.lerp(a, torch.lerp(b, c, v), u.sqrt()), normals
