from typing import Annotated

from typer import Option

from sinr_viewer.cli.options import Device, Mirror, Move, Output, Rotate, Scale, Source, Time, posed


def export(
    source: Source,
    output: Output,
    resolution: Annotated[int, Option(help="Cubic cells along the longest side.")] = 256,
    rotate: Rotate = "",
    scale: Scale = 1.0,
    move: Move = "",
    mirror: Mirror = False,
    time: Time = None,
    device: Device = None,
) -> None:
    """Write a mesh with normals."""
    from sinr_viewer import output as write

    item = posed(source, device, rotate, scale, move, mirror, time)
    print(write.export(item.steered, output, resolution=resolution))
