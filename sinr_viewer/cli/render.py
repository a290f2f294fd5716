from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from sinr_viewer.cli.options import (
    ArrayNames,
    Background,
    Blend,
    Convention,
    Device,
    Fps,
    KeepOutliers,
    Mirror,
    Move,
    Output,
    Rotate,
    Scale,
    Seconds,
    Select,
    Shear,
    Size,
    Sources,
    Stretch,
    Time,
    TimeStep,
    TypeNames,
    YDown,
    numbers,
    opened,
    pose_of,
    posed,
    reading_of,
)
from sinr_viewer.errors import InputError

if TYPE_CHECKING:
    from sinr_viewer.scene import Pose, Scene, SceneItem
    from sinr_viewer.scene.motions import Motion


def render(
    sources: Sources,
    output: Output,
    size: Size = "",
    background: Background = "white",
    show: Annotated[
        list[str] | None, Option(metavar="VIEW[.SETTING=VALUE]", help="Switch a view on, and perhaps set it.")
    ] = None,
    hide: Annotated[list[str] | None, Option(metavar="VIEW", help="Switch a view off.")] = None,
    turntable: Annotated[bool, Option("--turntable", help="A film that goes once around.")] = False,
    sweep: Annotated[str, Option(metavar="SLIDER[=FROM,TO]", help="A film of one slider, or of time.")] = "",
    key: Annotated[
        list[str] | None, Option(metavar="POSE", help="A film's keyframe, such as 'rotate=0,90,0 scale=2 mirror'.")
    ] = None,
    seconds: Seconds = 4.0,
    fps: Fps = 25,
    rotate: Rotate = "",
    scale: Scale = 1.0,
    move: Move = "",
    mirror: Mirror = False,
    stretch: Stretch = "",
    shear: Shear = "",
    time: Time = None,
    blend: Blend = "",
    array: ArrayNames = None,
    types: TypeNames = None,
    select: Select = None,
    time_step: TimeStep = None,
    y_down: YDown = None,
    keep_outliers: KeepOutliers = False,
    convention: Convention = None,
    device: Device = None,
) -> None:
    """Write a picture (.png .svg .pdf) or a film (.mp4 .gif). It needs no display."""
    from dataclasses import replace

    from sinr_viewer.files import writable
    from sinr_viewer.output import films, pictures

    motion = _motion(turntable, sweep, key or [])
    output = writable(output, films.FILM_SUFFIXES + pictures.PICTURE_SUFFIXES * (motion is None))
    reading = reading_of(array, types, select, time_step, y_down, keep_outliers, convention)
    scene = posed(opened(sources, device, reading), pose_of(rotate, scale, move, mirror, stretch, shear), time, blend)
    scene = replace(scene, items=[_with_views(item, show or [], hide or []) for item in scene.items])
    write(scene, output, motion, size, background, seconds, fps)


def write(
    scene: Scene, output: Path, motion: Motion | None, size: str, background: str, seconds: float, fps: int
) -> None:
    """A picture or a film, as the suffix says."""
    from tqdm import tqdm

    from sinr_viewer.output import films, pictures

    options: dict[str, Any] = {"background": background} | ({"size": _size(size)} if size else {})
    if output.suffix.lower() in pictures.PICTURE_SUFFIXES:
        print(pictures.render(scene, output, **options))
        return
    with tqdm(unit=" frames", delay=1, leave=False, disable=None) as bar:

        def on_frame(done: int, count: int) -> None:
            bar.total = count
            bar.update(done - bar.n)

        films.film(scene, output, motion, seconds=seconds, fps=fps, on_frame=on_frame, **options)
    print(output)


def _size(text: str) -> tuple[int, int]:
    if not (sides := re.fullmatch(r"\s*(\d+)\s*[xX×,]\s*(\d+)\s*", text)):
        raise InputError(f"--size takes a width and a height in pixels, such as 1600x1200, not '{text}'.")
    return int(sides[1]), int(sides[2])


def _with_views(item: SceneItem, show: list[str], hide: list[str]) -> SceneItem:
    for text in show:
        target, _, value = text.partition("=")
        name, _, setting = target.lower().partition(".")
        usual = getattr(item.view(name), setting, "")
        try:
            settings = {setting: value if isinstance(usual, str) else type(usual)(value)} if setting else {}
        except (TypeError, ValueError) as error:
            raise InputError(f"--show {text}: the value must be like {usual!r}.") from error
        item = item.with_view(name, **{"shown": True} | settings)
    for name in hide:
        item = item.with_view(name.lower(), shown=False)
    return item


def _motion(turntable: bool, sweep: str, keys: list[str]) -> Motion | None:
    from sinr_viewer.scene import motions

    if turntable + bool(sweep) + bool(keys) > 1:
        raise InputError("A film has one motion: --turntable, --sweep or --key.")
    if sweep:
        slider, _, span = sweep.partition("=")
        if len(ends := numbers(span, "--sweep")) not in (0, 2):
            raise InputError(f"--sweep takes a slider and two numbers, such as rotate_y=0,90, not '{sweep}'.")
        return motions.sweep(slider, *ends)
    return motions.keyframes([_keyframe(key) for key in keys]) if keys else motions.turntable() if turntable else None


def _keyframe(text: str) -> Pose:
    parts = dict(part.lstrip("-").partition("=")[::2] for part in text.lower().split())
    scales = numbers(parts.get("scale", "1"), "scale")
    if (
        parts.keys() - {"rotate", "scale", "move", "mirror", "stretch", "shear"}
        or len(scales) != 1
        or parts.get("mirror")
    ):
        raise InputError(f"--key takes a pose such as 'rotate=0,90,0 scale=2 move=0.1,0,0 mirror', not '{text}'.")
    return pose_of(
        parts.get("rotate", ""),
        scales[0],
        parts.get("move", ""),
        "mirror" in parts,
        parts.get("stretch", ""),
        parts.get("shear", ""),
    )
