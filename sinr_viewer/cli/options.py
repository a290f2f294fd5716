"""The options that several commands share."""

from __future__ import annotations

import dataclasses
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from sinr_viewer.demos.table import locate
from sinr_viewer.errors import InputError

if TYPE_CHECKING:
    from sinr_viewer.scene import Pose, Scene

Source = Annotated[str, Argument(metavar="SOURCE", help="A demo's name (such as bunny or flow), or a .sinr file.")]
Sources = Annotated[
    list[str],
    Argument(metavar="SOURCE...", help="A demo's name, a .sinr file, a scene, or data: a file, a series or a folder."),
]
Output = Annotated[Path, Option("--output", "-o", help="The file to write.", readable=False)]
Device = Annotated[str | None, Option(help="cpu, cuda, cuda:N or mps. By default CUDA if it works, or else the CPU.")]
Rotate = Annotated[str, Option(metavar="X,Y,Z", help="Degrees about x, then y, then z. One angle in 2D.")]
Scale = Annotated[float, Option(help="A factor, about the field's origin.")]
Move = Annotated[str, Option(metavar="X,Y,Z", help="A shift, in the data's units.")]
Mirror = Annotated[bool, Option("--mirror", help="Flip x, before all else.")]
Stretch = Annotated[str, Option(metavar="X,Y,Z", help="A factor for each axis, after the scale.")]
Shear = Annotated[str, Option(metavar="XY,XZ,YZ", help="How much of y is added to x, and in 3D of z to x and to y.")]
TypeNames = Annotated[
    list[str] | None,
    Option("--type", metavar="[NAME=]TYPE", help="An array's field type, such as pseudo-vector or tensor:voigt."),
]
Blend = Annotated[str, Option(metavar="A,B,…", help="A weight for each member of a family, or one member's name.")]
Time = Annotated[float | None, Option(help="The time, for a field that changes. By default its first.")]
ArrayNames = Annotated[
    list[str] | None, Option("--array", metavar="NAME", help="Read only this array, or columns such as u,v.")
]
Select = Annotated[
    list[str] | None, Option(metavar="NAME=VALUE", help="Pick from a further dimension, as in level=500.")
]
YDown = Annotated[bool | None, Option("--y-down/--y-up", help="Which way y points in 2D data. By default the file's.")]
KeepOutliers = Annotated[bool, Option("--keep-outliers", help="Keep wild vectors in measured data.")]
Flat = Annotated[bool, Option("--flat", help="Put nothing on the globe or on its mesh.")]
Convention = Annotated[str | None, Option(help="Whose a flow PNG is: kitti (the default) or dsec.")]
TimeStep = Annotated[str | None, Option(metavar="T", help="The time between frames, such as 0.1, 2ms or 15Hz.")]
Calibration = Annotated[str | None, Option(metavar="LENGTH", help="Of one pixel, such as 0.05mm or 20px/mm.")]
OverTime = Annotated[
    str | None, Option(metavar="WHAT", help="Use the mean, the rms fluctuation or the reynolds stress over time.")
]
Minus = Annotated[str, Option(metavar="SOURCE", help="Take this field away from it.")]
Channels = Annotated[
    list[str] | None, Option(help="A channel, or a derived quantity such as vorticity. By default all channels.")
]
Size = Annotated[
    str, Option(metavar="WxH", help="In pixels, or on paper: 1600x1200, 85x60mm, or a width such as 3.4in.")
]
Background = Annotated[str, Option(help="white, dark or transparent.")]
Seconds = Annotated[float, Option(help="A film's length.")]
Fps = Annotated[int, Option(help="A film's frames per second.")]


def require_sources(sources: Sequence[str | Path]) -> None:
    """A mistyped name is refused before the libraries are imported, which takes a second."""
    for source in sources:
        if not Path(source).expanduser().exists():
            locate(source)


def numbers(text: str, option: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")] if text else []
    except ValueError as error:
        raise InputError(f"{option} takes numbers with commas between them, not '{text}'.") from error


def pose_of(rotate: str, scale: float, move: str, mirror: bool, stretch: str, shear: str) -> Pose:
    from sinr_viewer.scene import Pose

    return Pose(
        rotate=numbers(rotate, "--rotate"),
        scale=scale,
        move=numbers(move, "--move"),
        mirror=mirror,
        stretch=numbers(stretch, "--stretch"),
        shear=numbers(shear, "--shear"),
    )


def reading_of(
    array: list[str] | None,
    types: list[str] | None,
    select: list[str] | None,
    time_step: str | None,
    calibration: str | None,
    over_time: str | None,
    y_down: bool | None,
    keep_outliers: bool,
    convention: str | None,
    flat: bool,
) -> dict[str, Any]:
    """The keywords for `read` that were given."""
    from sinr_viewer.data.declaring import parse_select, parse_types

    given = {
        "array": array or None,
        "types": parse_types(types or []),
        "select": parse_select(select or []),
        "time_step": time_step,
        "calibration": calibration,
        "over_time": over_time,
        "y_down": y_down,
        "keep_outliers": keep_outliers or None,
        "convention": convention,
        "flat": flat or None,
    }
    return {key: value for key, value in given.items() if value is not None}


def opened(
    sources: Sequence[str], device: str | None, reading: dict[str, Any], minus: str = "", *, telling: bool = True
) -> Scene:
    """Of data, it tells what was read."""
    from sinr_viewer.scene import open_scene
    from sinr_viewer.scene.opening import is_data

    scene = open_scene(sources, device, **reading)
    for item in scene.fields if telling else ():
        if item.is_data and item.data:
            print(item.data.summary(), file=sys.stderr)
    if minus:
        from sinr_viewer.scene.derived import subtracted

        other = open_scene(minus, device, **{k: v for k, v in reading.items() if is_data(minus) or k == "over_time"})
        scene = scene.with_item(subtracted(scene.field_item, other.field_item))
    return scene


def posed(scene: Scene, pose: Pose, time: float | None, blend: str = "") -> Scene:
    """A scene is posed as a whole, about the origin of its selected field."""
    if blend:
        weights = blend if blend in getattr(scene.field_item.field, "members", ()) else numbers(blend, "--blend")
        scene = scene.with_item(scene.field_item.blended(weights))
    g = pose.transform(scene.field_item.steered)
    if g == g.identity(g.dim) and time is None:
        return scene
    items = [item.posed(g @ item.pose).at(item.time if time is None else time) for item in scene.items]
    return dataclasses.replace(scene, items=items)
