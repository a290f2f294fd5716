"""What a film shows. A motion gives the scene at each share of the film, from 0 to 1."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from sinr_viewer.errors import InputError
from sinr_viewer.geometry import Array, Transform
from sinr_viewer.scene.items.base import SceneItem
from sinr_viewer.scene.pose import Pose
from sinr_viewer.scene.scene import Scene

SLIDERS = ("rotate_x", "rotate_y", "rotate_z", "scale", "move_x", "move_y", "move_z", "stretch_x", "shear_xy", "time")


@dataclass(frozen=True)
class Motion:
    """One that `loops` ends where it began, so a film leaves out its last frame."""

    at: Callable[[Scene, float], Scene]
    loops: bool = False


def turntable() -> Motion:
    """Returns a motion for `film`, in which the camera goes once around a 3D scene. A 2D field turns once instead."""

    def at(scene: Scene, share: float) -> Scene:
        from scipy.spatial.transform import Rotation

        camera = scene.camera
        if camera is None or camera.flat:
            start = float(np.ravel(Pose.of(scene.item.pose, scene.item).rotate)[-1])
            return scene.with_item(_with_slider(scene.item, "rotate_z", start + 360 * share))
        forward = Rotation.from_rotvec(-2 * np.pi * share * camera.up).apply(np.array(camera.forward))
        return replace(scene, camera=replace(camera, forward=forward))

    return Motion(at, loops=True)


def sweep(slider: str, start: float | None = None, stop: float | None = None) -> Motion:
    """Returns a motion for `film`, in which one `slider` of the selected item, such as "rotate_y", moves.

    It goes from `start` to `stop`, by default over a usual range. "time" runs for all items.
    """
    slider = {"rotate": "rotate_z", "stretch": "stretch_x", "shear": "shear_xy"}.get(slider.lower(), slider.lower())
    if slider not in SLIDERS:
        raise InputError(f"There is no slider '{slider}' to sweep, only {', '.join(SLIDERS)}.")

    def at(scene: Scene, share: float) -> Scene:
        usual = _usual_range(scene.item, slider)
        first, last = usual[0] if start is None else start, usual[1] if stop is None else stop
        if slider == "time":
            return scene.at(first + (last - first) * share)
        if slider == "scale":
            _with_slider(_with_slider(scene.item, slider, first), slider, last)
        value = first * (last / first) ** share if slider == "scale" else first + (last - first) * share
        return scene.with_item(_with_slider(scene.item, slider, value))

    return Motion(at, loops=slider.startswith("rotate") and start is None and stop is None)


def keyframes(poses: Sequence[Transform | Pose]) -> Motion:
    """Returns a motion for `film`, in which the selected item passes through these `poses` at even times."""
    if len(poses) < 2:
        raise InputError("A film of keyframes needs at least two of them.")

    def at(scene: Scene, share: float) -> Scene:
        item, index = scene.item, min(int(share * (len(poses) - 1)), len(poses) - 2)
        g, h = (pose.transform(item) if isinstance(pose, Pose) else pose for pose in poses[index : index + 2])
        return scene.with_item(item.posed(between(g, h, share * (len(poses) - 1) - index, item.display.origin)))

    return Motion(at)


def between(g: Transform, h: Transform, share: float, origin: Array) -> Transform:
    """The turn takes the shortest arc, scales change geometrically, and `origin` moves in a straight line.

    Where only one of the two is mirrored, the mirror is a cut, half way.
    """
    from scipy.linalg import polar
    from scipy.spatial.transform import Rotation

    dim = g.dim
    flip = np.diag([-1.0, 1, 1][:dim])
    turns, logs = [], []
    for end in (g, h):
        turn, stretch = polar(end.matrix @ flip if end.mirrors else end.matrix)
        sizes, axes = np.linalg.eigh(stretch)
        turns.append(Rotation.from_matrix(np.pad(turn - np.eye(dim), (0, 3 - dim)) + np.eye(3)))
        logs.append(axes * np.log(sizes) @ axes.T)
    turn = (Rotation.from_rotvec(share * (turns[1] * turns[0].inv()).as_rotvec()) * turns[0]).as_matrix()[:dim, :dim]
    sizes, axes = np.linalg.eigh(logs[0] + share * (logs[1] - logs[0]))
    matrix = turn @ (axes * np.exp(sizes) @ axes.T) @ (flip if (g if share < 0.5 else h).mirrors else np.eye(dim))
    return Transform(matrix, g @ origin + share * (h @ origin - g @ origin) - matrix @ origin)


def _usual_range(item: SceneItem, slider: str) -> tuple[float, float]:
    if slider == "time":
        if item.time_range is None:
            raise InputError(f"{item.name} does not change with time. Show its particles, or sweep something else.")
        return item.time_range
    half = item.display.radius / 2
    return {"rotate": (0.0, 360.0), "move": (-half, half), "shear": (-0.8, 0.8)}.get(
        slider.partition("_")[0], (0.5, 2.0)
    )


def _with_slider(item: SceneItem, slider: str, value: float) -> SceneItem:
    pose, (part, _, axis) = Pose.of(item.pose, item), slider.partition("_")
    if not axis:
        return item.posed(replace(pose, scale=value).transform(item))
    values = list(getattr(pose, part)) or [value]
    index = "xyz".index(axis[0]) - (3 - len(values) if part == "rotate" else 0)
    if not 0 <= index < len(values):
        raise InputError(f"{item.name} is a 2D field, so it has no {slider}.")
    values[index] = value
    return item.posed(replace(pose, **{part: values}).transform(item))  # type: ignore[arg-type]
