from pathlib import Path
from typing import Annotated

from typer import Option

from sinr_viewer.cli.options import (
    ArrayNames,
    Calibration,
    Channels,
    Convention,
    Device,
    Flat,
    KeepOutliers,
    Minus,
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
    numbers,
    opened,
    pose_of,
    posed,
    reading_of,
    require_sources,
)
from sinr_viewer.errors import InputError


def probe(
    sources: Sources,
    at: Annotated[str, Option(metavar="X,Y,Z", help="A point, whose history is wanted.")] = "",
    start: Annotated[str, Option("--from", metavar="X,Y,Z", help="Where a profile starts.")] = "",
    end: Annotated[str, Option("--to", metavar="X,Y,Z", help="Where it ends.")] = "",
    count: Annotated[int, Option(help="Its points.")] = 500,
    channel: Channels = None,
    output: Annotated[Path | None, Option("--output", "-o", help="A .csv file.", readable=False)] = None,
    rotate: Rotate = "",
    scale: Scale = 1.0,
    move: Move = "",
    mirror: Mirror = False,
    stretch: Stretch = "",
    shear: Shear = "",
    time: Time = None,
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
    """Print or write a table: a point's history, or the profile along a line. A scene has its own line or pin."""
    require_sources(sources)
    from sinr_viewer.analysis.probes import history, profile
    from sinr_viewer.output.writers.tables import save_table, text_of

    reading = reading_of(
        array, types, select, time_step, calibration, over_time, y_down, keep_outliers, convention, flat
    )
    scene = posed(opened(sources, device, reading, minus), pose_of(rotate, scale, move, mirror, stretch, shear), time)
    item, probes = scene.field_item, scene.item.view("probes").settings()
    line = [numbers(start, "--from"), numbers(end, "--to")] if start or end else None if at else probes["line"]
    pins = [numbers(at, "--at")] if at else None if line else probes["pins"]
    if bool(line) == bool(pins) or bool(start) != bool(end):
        raise InputError("Give a point with --at, or a line with --from and --to.")
    if line:
        table = profile(item.steered, line[0], line[1], time=item.time, count=count, channels=channel)
    else:
        table = history(item.steered, (pins or [])[0], times=None if time is None else [time], channels=channel)
    print(save_table(table, output, scene.inputs) if output else text_of(table).rstrip())
