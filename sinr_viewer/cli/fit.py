import time
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from sinr_viewer.cli.options import (
    ArrayNames,
    Calibration,
    Convention,
    Device,
    Flat,
    KeepOutliers,
    Output,
    OverTime,
    Select,
    TimeStep,
    TypeNames,
    YDown,
    reading_of,
    require_sources,
)
from sinr_viewer.cli.running import destination, progress_bar, stop_on_signals
from sinr_viewer.files import writable


def fit(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="The data.", readable=False)],
    output: Output,
    seconds: Annotated[
        float | None, Option(help="A time budget, in which a decoder or the encoder is trained.")
    ] = None,
    steps: Annotated[int | None, Option(help="A budget of training steps, which is reproducible.")] = None,
    tolerance: Annotated[float | None, Option(help="The RMS error to allow, in the data's units.")] = None,
    size: Annotated[str | None, Option(metavar="BYTES", help="The most that the file may take, such as 100kB.")] = None,
    smoothing: Annotated[
        float | None, Option(help="In the data's spacings. By default, what cross-validation supports.")
    ] = None,
    seed: Annotated[int, Option(help="The seed of all randomness.")] = 0,
    recipe: Annotated[str, Option(help="default, grids, sines, or paper: the paper's plain MLP.")] = "default",
    periodic: Annotated[bool, Option("--periodic", help="The field repeats along every axis.")] = False,
    periodic_along: Annotated[str, Option(metavar="AXES", help="It repeats along these axes only, such as xz.")] = "",
    incompressible: Annotated[bool, Option("--incompressible", help="The flow has no divergence.")] = False,
    walls: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="Where the velocity is 0: a polyline, a mesh, a patch's name, or 'own'."),
    ] = None,
    family: Annotated[bool, Option("--family", help="Each file is one member of a family.")] = False,
    encoder: Annotated[bool, Option("--encoder", help="Also learn to read z from a cloud or a picture.")] = False,
    embed_frames: Annotated[
        bool, Option("--embed-frames", help="Store an optical flow's photographs in the file, not only their paths.")
    ] = False,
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
    """Fit a field to data, and save it as a .sinr file. Ctrl-C stops, and keeps the best so far under a free name."""
    require_sources(files)
    output, began = writable(output, [".sinr"], [*files, *(walls or ())]), time.perf_counter()

    from sinr_viewer import analysis, data, fitting
    from sinr_viewer.fitting.trading import described

    sources = [[file] for file in files] if family else [files]
    reading = reading_of(
        array, types, select, time_step, calibration, over_time, y_down, keep_outliers, convention, flat
    )
    parts = [data.read(each, **reading) for each in sources]
    print(*(part.summary() for part in parts), sep="\n", flush=True)
    if seconds is not None and seconds > 0:  # Starting and reading count too.
        seconds = max(seconds - (time.perf_counter() - began), 1e-3)
    with stop_on_signals() as (stop, heard):
        with progress_bar() as show:
            field = fitting.fit(
                parts if family else parts[0],
                family=family,
                encoder=encoder,
                seconds=seconds,
                steps=steps,
                tolerance=tolerance,
                size=size,
                smoothing=smoothing,
                seed=seed,
                recipe=recipe,
                periodic=periodic_along or periodic,
                incompressible=incompressible,
                walls=walls or None,
                device=device,
                watch=show,
                stop=stop,
            )
        stopped = field.about.fit.stopped
        kept = destination(output, stopped=stopped)
        field.save(kept, embed_frames=embed_frames)
    left = f"{output} is left as it was. " * (kept != output)
    print(analysis.describe_fit(field.about.fit))
    ours, theirs = kept.stat().st_size, sum(file.stat().st_size for part in parts for file in part.files)
    print(f"It takes {described(ours)}, and its data {described(theirs)}.")
    print(f"{left}Saved {'the stopped fit as ' * stopped}{kept}")
    if stopped:
        raise Exit(128 + heard[0])
