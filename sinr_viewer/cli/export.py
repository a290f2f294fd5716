from pathlib import Path
from typing import Annotated

from typer import Option

from sinr_viewer.cli.options import (
    ArrayNames,
    Blend,
    Calibration,
    Channels,
    Convention,
    Device,
    Flat,
    KeepOutliers,
    Minus,
    Mirror,
    Move,
    Output,
    OverTime,
    Rotate,
    Scale,
    Select,
    Shear,
    Sources,
    Stretch,
    Time,
    TimeStep,
    TypeNames,
    YDown,
    opened,
    pose_of,
    posed,
    reading_of,
    require_sources,
)


def export(
    sources: Sources,
    output: Output,
    resolution: Annotated[
        int | None,
        Option(help="Cubic cells along the longest side. By default, enough to resolve the field."),
    ] = None,
    solid: Annotated[bool, Option("--solid", help="Close a mesh's holes, and make it watertight.")] = False,
    triangles: Annotated[int | None, Option(metavar="N", help="The most triangles that a mesh may have.")] = None,
    points: Annotated[
        Path | None, Option(help="A file of points to evaluate at, instead of a grid.", readable=False)
    ] = None,
    channel: Channels = None,
    level: Annotated[float | None, Option(help="Write the isosurface, or the contours, of the channel here.")] = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="A Dask cluster that evaluates a .zarr.")] = None,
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
    """Write a mesh (.ply .obj .stl .glb), a grid (.vti .vtk .nii.gz .npy .flo .csv .tif .zarr) or values."""
    require_sources(sources)
    from sinr_viewer.output import exports

    reading = reading_of(
        array, types, select, time_step, calibration, over_time, y_down, keep_outliers, convention, flat
    )
    scene = posed(
        opened(sources, device, reading, minus), pose_of(rotate, scale, move, mirror, stretch, shear), time, blend
    )
    print(
        exports.export(
            scene,
            output,
            resolution=resolution,
            solid=solid,
            triangles=triangles,
            points=points,
            channels=channel,
            level=level,
            scheduler=scheduler,
        )
    )
