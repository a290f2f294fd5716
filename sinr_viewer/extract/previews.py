"""Meshes that are light enough for the screen, and still have all of a shape's walls."""

from collections.abc import Callable
from weakref import WeakKeyDictionary

from sinr_viewer.extract.surface import surface
from sinr_viewer.extract.thin import needed_resolution
from sinr_viewer.fields import Field, FieldLike, Network
from sinr_viewer.fields.sampled import SampledShape
from sinr_viewer.geometry import TriangleMesh

_FACES_PER_CELL, _MOST_IN_A_DRAFT = 16, 80_000  # Of data: for each square of the resolution, and at first sight.

# Of each network's latest blend, in local coordinates: by resolution, and under 0 the mesh that they are made from.
_KEPT: WeakKeyDictionary[Network, tuple[bytes, dict[int, TriangleMesh]]] = WeakKeyDictionary()


def preview(
    field: FieldLike, resolution: int, on_batch: Callable[[int], None] = lambda count: None, *, draft: bool = False
) -> TriangleMesh:
    """About as heavy as the mesh at this resolution. Where that would lose walls, a finer one is simplified, once.

    A `draft` does not wait for that.
    """
    if isinstance(field, SampledShape):
        most = max(_FACES_PER_CELL * resolution**2, _MOST_IN_A_DRAFT * draft)
        return field.pose @ field.source.drawn(most, draft=draft)
    if not isinstance(field, Field):
        return surface(field, resolution, on_batch=on_batch)
    blend, meshes = _KEPT.get(field.network, (None, {}))
    meshes = meshes if blend == field.latent.scalars.tobytes() else {}
    if resolution not in meshes:
        if draft or (needed := needed_resolution(field, on_batch)) <= resolution:
            return surface(field, resolution, on_batch=on_batch)
        local = field.latent.to_world.inverse() @ field
        fine = meshes.get(0) or surface(local, max(needed, 128), on_batch=on_batch)
        on_batch(0)
        light = fine.clustered(local.box.sides.max() / resolution) if len(fine.faces) else fine
        meshes = meshes | {0: fine, resolution: light}
        _KEPT[field.network] = field.latent.scalars.tobytes(), meshes
    return field.latent.to_world @ meshes[resolution]
