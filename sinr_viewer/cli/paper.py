from pathlib import Path
from typing import Annotated

from typer import Option

from sinr_viewer.cli.options import Device


def paper(
    output: Annotated[Path, Option("--output", "-o", help="The folder to write to.", readable=False)],
    download: Annotated[bool, Option("--download", help="Fetch Dimetrodon's originals, if they are missing.")] = False,
    device: Device = None,
) -> None:
    """Remake the SINR paper's figures 1 to 6 from our models, and a table of its errors beside ours."""
    from sinr_viewer.output.paper import remake_paper

    for line in remake_paper(output, download=download, device=device):
        print(line, flush=True)
