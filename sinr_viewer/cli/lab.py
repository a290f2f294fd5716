from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sinr_viewer.cli.options import Background, Fps, Mirror, Seconds, Size, require_sources
from sinr_viewer.cli.render import write
from sinr_viewer.errors import InputError


def lab(
    picture: Annotated[str, Argument(metavar="[PICTURE]", help="motorcycle, dimetrodon, or an image file.")] = "",
    output: Annotated[
        Path | None, Option("--output", "-o", help="A figure or a film. Without it, the window opens.", readable=False)
    ] = None,
    group: Annotated[str, Option(help="mirror, C_N or D_N (such as C_8), SO(2) or O(2).")] = "O(2)",
    kernels: Annotated[
        tuple[str, str] | None, Option(metavar="FROM TO", help="Show the kernel basis between these two types instead.")
    ] = None,
    gauges: Annotated[str, Option(metavar="STRUCTURE", help="Show frames on a surface instead, such as sphere.")] = "",
    convolution: Annotated[str, Option(metavar="STRUCTURE", help="Show convolutions on a surface instead.")] = "",
    page: Annotated[int, Option(help="Of a large basis.")] = 1,
    rotate: Annotated[float, Option(help="Degrees, counter-clockwise.")] = 0.0,
    mirror: Mirror = False,
    size: Size = "",
    background: Background = "white",
    seconds: Seconds = 8.0,
    fps: Fps = 25,
) -> None:
    """See a steerable CNN beside a conventional one while a picture turns, or see a kernel basis."""
    require_sources([] if picture in ("", "motorcycle", "dimetrodon") else [picture])
    from sinr_viewer import window
    from sinr_viewer.files import writable
    from sinr_viewer.lab import lab_convolution, lab_features, lab_gauges, lab_kernels
    from sinr_viewer.output import films, pictures
    from sinr_viewer.scene import Scene

    if bool(kernels) + bool(picture) + bool(gauges) + bool(convolution) > 1:
        raise InputError("Give one of a picture, --kernels, --gauges and --convolution: those three need no picture.")
    output = output and writable(output, films.FILM_SUFFIXES + pictures.PICTURE_SUFFIXES, [picture])
    item = (
        lab_gauges(gauges)
        if gauges
        else lab_convolution(convolution)
        if convolution
        else lab_kernels(group, *kernels, page)
        if kernels
        else lab_features(picture or "motorcycle", group)
    )
    scene = Scene([item.posed(rotate=(0, 0, rotate)[-(2 * item.dim - 3) :], mirror=mirror)])
    if output:
        write(scene, output, None, size, background, seconds, fps)
    else:
        window.view(scene)
