import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from sinr_viewer.cli.options import ArrayName, Device, Source, TimeStep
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
    time_step: TimeStep = None,
    device: Device = None,
) -> None:
    """Print the errors that the fit stored, the equivariance error, and the errors against data."""
    from sinr_viewer import data, measure
    from sinr_viewer.data.demos import demo_data, demo_of
    from sinr_viewer.model import load

    if more and not against:
        raise InputError(f"{more[0]}: data to check against goes after --against.")
    field = load(source, device=device)
    report: dict[str, Any] = {"name": field.about.name, "fit": dict(field.about.fit)}
    lines = [measure.describe_fit(field.about.fit)]
    if against or download:
        files = [*(against or []), *(more or [])]
        truth = (
            data.read(files, array=array, time_step=time_step)
            if files
            else demo_data(demo_of(field.about), download=True)
        )
        report["against"] = measure.errors_against(field, truth)
        lines.append(measure.describe_errors(report["against"], f"Against {truth.about.name}"))
    report["equivariance"] = measure.worst_equivariance(field)
    lines.append("Equivariance error, the largest over random poses:")
    lines += [f"  {name}: {error:.1e}" for name, error in report["equivariance"].items()]
    print(json.dumps(report, indent=2) if as_json else "\n".join(lines))
