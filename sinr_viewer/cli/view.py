from typing import Annotated

from typer import Argument

from sinr_viewer.cli.options import (
    ArrayNames,
    Blend,
    Calibration,
    Convention,
    Device,
    Flat,
    KeepOutliers,
    Mirror,
    Move,
    OverTime,
    Rotate,
    Scale,
    Select,
    Shear,
    Stretch,
    Time,
    TimeStep,
    TypeNames,
    YDown,
    pose_of,
    posed,
    reading_of,
    require_sources,
)


def view(
    sources: Annotated[
        list[str] | None,
        Argument(metavar="[SOURCE]...", help="Demos, .sinr files, scenes or data. By default the bunny."),
    ] = None,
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
    calibration: Calibration = None,
    over_time: OverTime = None,
    y_down: YDown = None,
    keep_outliers: KeepOutliers = False,
    convention: Convention = None,
    flat: Flat = False,
    device: Device = None,
) -> None:
    """Open the explorer in napari."""
    require_sources(sources or ())
    from sinr_viewer import window

    with window.starting_up():
        from sinr_viewer.scene import open_scenes

        reading = reading_of(
            array, types, select, time_step, calibration, over_time, y_down, keep_outliers, convention, flat
        )
        pose, scenes = (
            pose_of(rotate, scale, move, mirror, stretch, shear),
            open_scenes(sources or ["bunny"], device, **reading),
        )
        window.view(*(posed(scene, pose, time, blend) for scene in scenes), wait=False, device=device)
    window.run()
