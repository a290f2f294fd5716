import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sinr_viewer.cli.options import Device, Output, Source, require_sources
from sinr_viewer.errors import InputError
from sinr_viewer.files import replacing, writable


def align(
    source: Source,
    seen: Annotated[Path, Argument(metavar="SEEN", help="A cloud of points, a mesh or a picture.", readable=False)],
    output: Output,
    scale: Annotated[bool, Option("--scale", help="Find an unknown scale too.")] = False,
    mirror: Annotated[bool, Option("--mirror", help="The scan may be a mirror image.")] = False,
    points: Annotated[
        Path | None, Option(help="A .csv for the scan's points, with their normals and distances.", readable=False)
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    device: Device = None,
) -> None:
    """Snap a shape onto a scan of a part of it, or an optical flow onto its turned frame, and save it so."""
    require_sources([source, seen])
    import numpy as np

    from sinr_viewer.alignment import Match, match
    from sinr_viewer.demos import load, locate

    output, field = writable(output, [".sinr"], [locate(source), seen]), load(source, device=device)
    points = points and writable(points, [".csv"], [seen, *field.about.inputs])
    found = match(field, seen, scale=scale, mirror=mirror)
    if points and not isinstance(found, Match):
        raise InputError("--points lists the points of a scan, and a picture has none.")
    (found.g @ field).save(output)
    if points and isinstance(found, Match):
        with replacing(points) as draft:
            table = np.c_[found.points, found.normals, found.distances]
            np.savetxt(draft, table, "%.17g", ",", header="x,y,z,nx,ny,nz,distance", comments="")
    report = {"matrix": found.g.matrix.tolist(), "translation": found.g.translation.tolist()}
    figures = {name: getattr(found, name) for name in ("share", "residual", "tolerance") if hasattr(found, name)}
    print(json.dumps(report | figures, indent=2) if as_json else f"{found}\nSaved {output}")
