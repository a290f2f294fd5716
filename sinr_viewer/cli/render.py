import re
from typing import Annotated

from typer import Option

from sinr_viewer.cli.options import Device, Mirror, Move, Output, Rotate, Scale, Source, Time, posed
from sinr_viewer.errors import InputError


def render(
    source: Source,
    output: Output,
    size: Annotated[str, Option(metavar="WxH", help="In pixels.")] = "1600x1200",
    rotate: Rotate = "",
    scale: Scale = 1.0,
    move: Move = "",
    mirror: Mirror = False,
    time: Time = None,
    device: Device = None,
) -> None:
    """Write a picture. It needs no display."""
    from sinr_viewer import output as write

    if not (sides := re.fullmatch(r"\s*(\d+)\s*[xX×,]\s*(\d+)\s*", size)):
        raise InputError(f"--size takes a width and a height in pixels, such as 1600x1200, not '{size}'.")
    item = posed(source, device, rotate, scale, move, mirror, time)
    print(write.render(item, output, size=(int(sides[1]), int(sides[2]))))
