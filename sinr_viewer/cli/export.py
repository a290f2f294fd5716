from pathlib import Path
from typing import Annotated

from typer import Option

from sinr_viewer.cli.options import (
    ArrayNames,
    Blend,
    Convention,
    Device,
    KeepOutliers,
    Mirror,
    Move,
    Output,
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
    channel: Annotated[
        list[str] | None, Option(help="A channel, or a derived quantity such as vorticity. By default all channels.")
    ] = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="A Dask cluster that evaluates a .zarr.")] = None,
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
    """Write a mesh (.ply .obj .stl .glb), a grid (.vti .vtk .nii.gz .npy .flo .csv .zarr), or values at points."""
    from sinr_viewer.output import exports

    reading = reading_of(array, types, select, time_step, y_down, keep_outliers, convention)
    scene = posed(opened(sources, device, reading), pose_of(rotate, scale, move, mirror, stretch, shear), time, blend)
    print(
        exports.export(
            scene,
            output,
            resolution=resolution,
            solid=solid,
            triangles=triangles,
            points=points,
            channels=channel,
            scheduler=scheduler,
        )
    )
