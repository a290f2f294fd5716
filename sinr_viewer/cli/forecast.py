from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sinr_viewer.cli.options import ArrayNames, Output, TimeStep, require_sources
from sinr_viewer.cli.running import destination, progress_bar, stop_on_signals
from sinr_viewer.files import writable


def train(
    files: Annotated[list[Path], Argument(metavar="SERIES...", help="Files or folders.", readable=False)],
    output: Output,
    seconds: Annotated[float | None, Option(help="A time budget.")] = None,
    steps: Annotated[int | None, Option(help="A budget of training steps, which is reproducible.")] = None,
    seed: Annotated[int, Option(help="The seed of all randomness.")] = 0,
    array: ArrayNames = None,
    time_step: TimeStep = None,
) -> None:
    """Learn to forecast a 2D flow from series of it. Ctrl-C stops, and keeps the best so far under a free name."""
    require_sources(files)
    output = writable(output, [".sinr"], files)
    from sinr_viewer.analysis import describe_fit
    from sinr_viewer.fitting.forecasting import train_forecast

    with stop_on_signals() as (stop, _), progress_bar() as show:
        model = train_forecast(
            files, seconds=seconds, steps=steps, seed=seed, array=array, time_step=time_step, watch=show, stop=stop
        )
    kept = destination(output, stopped=model.about.fit.stopped)
    model.save(kept)
    print(describe_fit(model.about.fit), f"Saved {kept}", sep="\n")


def forecast(
    model: Annotated[str, Argument(help="turbulence, or a .sinr file that 'train' wrote.")],
    initial: Annotated[Path, Argument(help="A velocity on a grid, or scattered samples of one.", readable=False)],
    output: Output,
    steps: Annotated[int, Option(help="How many of the model's time steps.")] = 20,
    array: ArrayNames = None,
) -> None:
    """Forecast a flow from its initial state, and save that as a .sinr file."""
    require_sources([model, initial])
    output = writable(output, [".sinr"], [model, initial])
    from sinr_viewer import data, demos
    from sinr_viewer.fitting import forecasting

    print((state := data.read(initial, array=array)).summary())
    forecasting.forecast(demos.load(model), state, steps=steps).save(output)
    print(f"Saved {output}")
