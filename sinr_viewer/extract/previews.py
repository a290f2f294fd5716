"""Meshes that are light enough for the screen, and still have all of a shape's walls."""

from collections.abc import Callable
from weakref import WeakKeyDictionary

from sinr_viewer.extract.surface import Surface, surface
from sinr_viewer.extract.thin import clustered, needed_resolution
from sinr_viewer.model import Field, FieldLike, Network

# Of each network's latest blend, in local coordinates: by resolution, and under 0 the mesh that they are made from.
_KEPT: WeakKeyDictionary[Network, tuple[bytes, dict[int, Surface]]] = WeakKeyDictionary()


def preview(
    field: FieldLike, resolution: int, on_batch: Callable[[int], None] = lambda count: None, *, draft: bool = False
) -> Surface:
    """About as heavy as the mesh at this resolution. Where that would lose walls, a finer one is simplified, once.

    A `draft` does not wait for that.
    """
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
        light = (
            fine
            if not len(fine.faces)
            else Surface(*clustered(fine.vertices, fine.faces, fine.normals, local.box.sides.max() / resolution))
        )
        meshes = meshes | {0: fine, resolution: light}
        _KEPT[field.network] = field.latent.scalars.tobytes(), meshes
    return field.latent.to_world @ meshes[resolution]
