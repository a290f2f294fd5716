from pathlib import Path
from typing import Annotated

from typer import Option

from sinr_viewer.cli.options import (
    Blend,
    Device,
    Mirror,
    Move,
    Output,
    Rotate,
    Scale,
    Shear,
    Source,
    Stretch,
    Time,
    pose_of,
    posed,
)


def export(
    source: Source,
    output: Output,
    resolution: Annotated[
        int | None,
        Option(help="Cubic cells along the longest side. By default, enough to resolve the field."),
    ] = None,
    solid: Annotated[bool, Option("--solid", help="Close a mesh's holes, and make it watertight.")] = False,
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
    device: Device = None,
) -> None:
    """Write a mesh (.ply .obj .stl .glb), a grid (.vti .vtk .nii.gz .npy .flo .csv .zarr), or values at points."""
    from sinr_viewer.output import exports

    scene = posed(source, device, pose_of(rotate, scale, move, mirror, stretch, shear), time, blend)
    print(
        exports.export(
            scene,
            output,
            resolution=resolution,
            solid=solid,
            points=points,
            channels=channel,
            scheduler=scheduler,
        )
    )
