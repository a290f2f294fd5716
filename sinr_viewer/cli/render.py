from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from sinr_viewer.cli.options import (
    ArrayNames,
    Background,
    Blend,
    Calibration,
    Convention,
    Device,
    Flat,
    Fps,
    KeepOutliers,
    Minus,
    Mirror,
    Move,
    Output,
    OverTime,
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
    require_sources,
)
from sinr_viewer.errors import InputError

if TYPE_CHECKING:
    from sinr_viewer.scene import Pose, Scene, SceneItem
    from sinr_viewer.scene.motions import Motion


def render(
    sources: Sources,
    output: Output,
    size: Size = "",
    dpi: Annotated[float | None, Option(help="Of a size on paper. By default 300.")] = None,
    background: Background = "white",
    title: Annotated[str | None, Option(help="The figure's title.")] = None,
    axes: Annotated[bool | None, Option("--axes/--no-axes", help="Ticks and units around a 2D field.")] = None,
    time_stamp: Annotated[bool | None, Option("--time-stamp/--no-time-stamp", help="Say what time it is.")] = None,
    show: Annotated[
        list[str] | None, Option(metavar="VIEW[.SETTING=VALUE]", help="Switch a view on, and perhaps set it.")
    ] = None,
    hide: Annotated[list[str] | None, Option(metavar="VIEW", help="Switch a view off.")] = None,
    share_colours: Annotated[bool, Option("--share-colours", help="One scale for a scene's fields.")] = False,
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
    minus: Minus = "",
    array: ArrayNames = None,
    types: TypeNames = None,
    select: Select = None,
    time_step: TimeStep = None,
    calibration: Calibration = None,
    over_time: OverTime = None,
    y_down: YDown = None,
    keep_outliers: KeepOutliers = False,
    convention: Convention = None,
    flat: Flat = False,
    device: Device = None,
) -> None:
    """Write a picture (.png .svg .pdf) or a film (.mp4 .gif). It needs no display."""
    require_sources(sources)
    from dataclasses import replace

    from sinr_viewer.files import writable
    from sinr_viewer.output import films, pictures

    motion = _motion(turntable, sweep, key or [])
    output = writable(output, films.FILM_SUFFIXES + pictures.PICTURE_SUFFIXES * (motion is None))
    reading = reading_of(
        array, types, select, time_step, calibration, over_time, y_down, keep_outliers, convention, flat
    )
    scene = posed(
        opened(sources, device, reading, minus), pose_of(rotate, scale, move, mirror, stretch, shear), time, blend
    )
    scene = replace(scene, items=[_with_views(item, show or [], hide or []) for item in scene.items])
    scene = scene.sharing_colours() if share_colours else scene
    write(scene, output, motion, size, background, seconds, fps, dpi=dpi, title=title, axes=axes, time_stamp=time_stamp)


def write(
    scene: Scene,
    output: Path,
    motion: Motion | None,
    size: str,
    background: str,
    seconds: float,
    fps: int,
    **style: Any,
) -> None:
    """A picture or a film, as the suffix says."""
    from tqdm import tqdm

    from sinr_viewer.output import films, pictures

    options: dict[str, Any] = {"background": background, "size": size, **style}
    if output.suffix.lower() in pictures.PICTURE_SUFFIXES:
        print(pictures.render(scene, output, **options))
        return
    with tqdm(unit=" frames", delay=1, leave=False, disable=None) as bar:

        def on_frame(done: int, count: int) -> None:
            bar.total = count
            bar.update(done - bar.n)

        films.film(scene, output, motion, seconds=seconds, fps=fps, on_frame=on_frame, **options)
    print(output)


def _with_views(item: SceneItem, show: list[str], hide: list[str]) -> SceneItem:
    """A view's settings are given together, so their order does not matter."""
    wanted: dict[str, dict[str, Any]] = {}
    for text in show:
        target, _, value = text.partition("=")
        name, _, setting = target.lower().partition(".")
        usual = getattr(item.view(name), setting := setting or "show" * bool(value), "")
        try:
            is_number = type(usual) in (int, float) and setting != "level"
            settings = {setting: type(usual)(value) if is_number else value} if setting else {}
        except ValueError as error:
            raise InputError(f"--show {text}: the value must be like {usual!r}.") from error
        wanted[name] = wanted.get(name, {"shown": True}) | settings
    for name, settings in wanted.items():
        item = item.with_view(name, **settings)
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
