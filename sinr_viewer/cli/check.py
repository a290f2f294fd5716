import json
from pathlib import Path
from typing import Annotated

from typer import Option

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
from sinr_viewer.errors import InputError


def check(
    sources: Sources,
    against: Annotated[
        list[Path] | None,
        Option(metavar="FILE...", help="Data, or a fit, to measure the field against.", readable=False),
    ] = None,
    download: Annotated[bool, Option("--download", help="Fetch a demo's originals, and measure against them.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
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
    """Print the errors that the fit stored, the equivariance error, and the errors against data."""
    require_sources([*sources, *(against or ())])
    from sinr_viewer import analysis, data
    from sinr_viewer.demos.data import demo_data, demo_of
    from sinr_viewer.scene.opening import is_data, open_item

    reading = reading_of(
        array, types, select, time_step, calibration, over_time, y_down, keep_outliers, convention, flat
    )
    sources, more = (sources[:1], sources[1:]) if against or not is_data(sources[0]) else (sources, [])
    if more and not against:
        raise InputError(f"{more[0]}: data to check against goes after --against.")
    scene = opened(sources, device, reading if is_data(sources[0]) or not against else {}, telling=False)
    item = posed(scene, pose_of(rotate, scale, move, mirror, stretch, shear), time, blend).field_item
    truth: object = None
    if against:
        files = [*map(str, against), *more]
        truth = data.read(files, **reading) if is_data(files[0]) else open_item(files, device).field
    elif download:
        truth = demo_data(demo_of(item.field.about), download=True)
    pose = None if item.pose == item.pose.identity(item.dim) else item.pose
    report = analysis.check(item.field, against=truth, pose=pose, time=item.time)
    print(json.dumps(report, indent=2) if as_json else report)
