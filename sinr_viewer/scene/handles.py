"""What the mouse can take hold of on the canvas: z's origin and tips, probes, seeds, the mark, and the items."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from sinr_viewer.geometry import Array, Transform
from sinr_viewer.scene.items.base import SceneItem
from sinr_viewer.scene.items.fields import Comparison, FieldItem, Item
from sinr_viewer.scene.pose import SCALES
from sinr_viewer.scene.probe import point_under
from sinr_viewer.scene.scene import Scene
from sinr_viewer.views import FrameView, Sight, View
from sinr_viewer.views.kinds.vortices import VortexView

_REACH = 14  # Pixels.

# From the cursor's place in the world to the item as it would be.
Grip = Callable[[Array], SceneItem]


def grip(item: SceneItem, sight: Sight, cursor: Array) -> Grip | None:
    """The handle under the cursor. It moves with the cursor, in the plane of the screen."""

    def flat(vector: Array) -> Array:
        whole = np.pad(vector, (0, item.dim - len(vector)))
        return whole if sight.flat else whole - (whole @ sight.forward) * sight.forward

    if sight.flat and item.dim == 3 and (item.about.surface or not isinstance(item, FieldItem)):
        return None
    handles: list[tuple[Array, Callable[[Array], SceneItem]]] = []
    for view in (view for view in item.views if view.shown):
        for name in view.handles:
            points = _pose_of(item, view, sight) @ np.array(getattr(view, name)).reshape(-1, item.dim)
            # Each point moves alone, and a line moves whole by its middle.
            for shares in [*np.eye(len(points)), *[np.ones(2)] * (name == "line" and len(points) == 2)]:
                handles.append(
                    (shares @ points / shares.sum(), partial(_shifted, item, sight, view.name, name, shares))
                )
    for part in item.parts(sight):
        if isinstance(part.view, FrameView):
            field = part.pose @ part.field
            origin, vectors = field.latent.origin, part.view.vectors(field, part.display)
            handles.append((origin, lambda step: item.posed(Transform.translate(step) @ item.pose)))
            handles += [(origin + v, lambda step, v=v: _turned(item, v, v + step)) for v in vectors]
    if isinstance(item, Item) and (mark := item.mark):
        handles.append((np.array(mark), lambda step: replace(item, mark=tuple((mark + step).tolist()))))
    # A tip that points at the viewer lies on the origin, which then wins.
    gaps = [np.linalg.norm(flat(place[: len(cursor)] - cursor)) // (3 * sight.pixel) for place, _ in handles]
    if not gaps or 3 * min(gaps) > _REACH:
        return None
    move = handles[int(np.argmin(gaps))][1]
    return lambda now: move(flat(now - cursor))


def _pose_of(item: SceneItem, view: View, sight: Sight) -> Transform:
    """From its handles to the world."""
    poses = (part.pose for part in (item.parts(sight) if view.rests else ()) if part.view.name == view.name)
    return next(poses, Transform.identity(item.dim))


def with_vortex(item: SceneItem, sight: Sight, cursor: Array) -> SceneItem:
    """With one added under the cursor, or with the one that is there reversed or removed."""
    views = (
        view.clicked(_pose_of(item, view, sight).inverse() @ cursor) if isinstance(view, VortexView) else view
        for view in item.views
    )
    return replace(item, views=tuple(views))


def _shifted(item: SceneItem, sight: Sight, name: str, setting: str, shares: Array, step: Array) -> SceneItem:
    view, field = item.view(name), item.pose @ item.subject
    points = zip(np.array(getattr(view, setting)), shares, strict=True)
    step = _pose_of(item, view, sight).inverse().matrix @ step
    return item.with_view(name, **{setting: [view.placed(field, at + step, sight) if on else at for at, on in points]})


def _turned(item: SceneItem, old: Array, new: Array) -> SceneItem:
    """By the shortest turn, and the scale, that take the old vector to the new one, as far as the group allows.

    In the affine group, z's other vectors stay where they are.
    """
    from scipy.spatial.transform import Rotation

    latent = item.pose @ item.latent
    if item.group.allows("shear"):
        shares = np.linalg.solve(latent.frame, old)
        linear = np.eye(item.dim) + np.outer(new - old, shares @ np.linalg.inv(latent.frame) / (shares @ shares))
        flattens = np.linalg.cond(linear @ item.pose.matrix) > 1e3
        return item if flattens else item.posed(Transform(linear).about(latent.origin) @ item.pose)
    scale = float(np.linalg.norm(new) / np.linalg.norm(old))
    if not (scale > 0.02 and SCALES[0] <= scale * item.pose.mean_scale <= SCALES[1]):
        return item
    if item.dim == 2:
        turn = Transform.rotate_degrees(np.degrees(np.angle(complex(*new) / complex(*old)))).matrix
    else:
        turn = Rotation.align_vectors([new], [old])[0].as_matrix()
    moved = item.posed(Transform(scale * turn).about(latent.origin) @ item.pose)
    was_within = np.abs(item.within(item.group).pose.matrix - item.pose.matrix).max() < 1e-7 * item.pose.mean_scale
    return moved.within(item.group) if was_within else moved


def item_under(scene: Scene, sight: Sight, cursor: Array) -> int | None:
    """The nearest item under the cursor. In 2D, that is the one that is drawn last."""
    hits = {}
    for index, item in enumerate(scene.items):
        offset = item.pose @ item.display.origin - np.pad(cursor, (0, item.dim - len(cursor)))
        aside = offset[:2] if sight.flat else offset - (offset @ sight.forward) * sight.forward
        if isinstance(item, Comparison) or np.linalg.norm(aside) < 2 * item.display.radius * item.pose.sides.max():
            parts = item.parts(sight)
            if parts and isinstance(item, FieldItem) and (at := point_under(parts[0], sight, cursor)) is not None:
                hits[index] = -index if sight.flat else at @ sight.forward
    return min(hits, key=lambda index: hits[index], default=None)
