from typing import Annotated

from typer import Argument

from sinr_viewer.cli.options import Device, Mirror, Move, Rotate, Scale, Time, posed


def view(
    sources: Annotated[
        list[str] | None, Argument(metavar="[SOURCE]...", help="Demos or .sinr files. By default the bunny.")
    ] = None,
    rotate: Rotate = "",
    scale: Scale = 1.0,
    move: Move = "",
    mirror: Mirror = False,
    time: Time = None,
    device: Device = None,
) -> None:
    """Open the explorer in napari."""
    items = [posed(source, device, rotate, scale, move, mirror, time) for source in sources or ["bunny"]]
    from napari_sinr.launch import launch

    launch(items)
