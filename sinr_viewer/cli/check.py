import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sinr_viewer.cli.options import (
    ArrayName,
    Blend,
    Device,
    Mirror,
    Move,
    Rotate,
    Scale,
    Shear,
    Source,
    Stretch,
    Time,
    TimeStep,
    TypeNames,
    pose_of,
    posed,
)
from sinr_viewer.errors import InputError


def check(
    source: Source,
    more: Annotated[list[Path] | None, Argument(metavar="", hidden=True, readable=False)] = None,
    against: Annotated[
        list[Path] | None, Option(metavar="FILE...", help="Data to measure the field against.", readable=False)
    ] = None,
    download: Annotated[bool, Option("--download", help="Fetch a demo's originals, and measure against them.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    array: ArrayName = None,
    types: TypeNames = None,
    time_step: TimeStep = None,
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
    """Print the errors that the fit stored, the equivariance error, and the errors against data."""
    from sinr_viewer import data, measure
    from sinr_viewer.data.declaring import parse_types
    from sinr_viewer.data.demos import demo_data, demo_of

    if more and not against:
        raise InputError(f"{more[0]}: data to check against goes after --against.")
    item, truth = posed(source, device, pose_of(rotate, scale, move, mirror, stretch, shear), time, blend).item, None
    if against:
        truth = data.read([*against, *(more or [])], array=array, types=parse_types(types or []), time_step=time_step)
    elif download:
        truth = demo_data(demo_of(item.field.about), download=True)
    pose = None if item.pose == item.pose.identity(item.dim) else item.pose
    report = measure.check(item.field, against=truth, pose=pose, time=item.time)
    print(json.dumps(report, indent=2) if as_json else report)
