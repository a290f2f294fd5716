from typing import Annotated

from typer import Argument

from sinr_viewer.cli.options import Blend, Device, Mirror, Move, Rotate, Scale, Shear, Stretch, Time, pose_of, posed


def view(
    sources: Annotated[
        list[str] | None, Argument(metavar="[SOURCE]...", help="Demos, .sinr files or scenes. By default the bunny.")
    ] = None,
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
    """Open the explorer in napari."""
    from sinr_viewer import window

    with window.starting_up():
        pose = pose_of(rotate, scale, move, mirror, stretch, shear)
        window.view(*(posed(source, device, pose, time, blend) for source in sources or ["bunny"]), wait=False)
    window.run()
