"""What the commands that train share: showing progress, stopping, and where a stopped result goes."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sinr_viewer.files import free_name

_STAGES = {"fitting": "Fitting", "scoring": "Fitted", "encoder": "Training the encoder"}


@contextmanager
def progress_bar() -> Iterator[Callable[[Any], None]]:
    """It appears with the first report, so that a bad option ends with its message alone."""
    from tqdm import tqdm

    bars: list[tqdm] = []

    def show(progress: Any) -> None:
        if not bars:
            bars.append(tqdm(total=100, bar_format="{desc} {percentage:3.0f}%|{bar}| {elapsed}{postfix}"))
        bars[0].desc = _STAGES[progress.stage]
        bars[0].n = 100 * progress.fraction
        bars[0].set_postfix_str(f"error {progress.error:.3g} {progress.unit}".strip())

    yield show
    for bar in bars:
        bar.close()


@contextmanager
def stop_on_signals() -> Iterator[tuple[threading.Event, list[int]]]:
    """Ctrl-C or a request to terminate sets the event, and is listed. A second Ctrl-C interrupts as usual."""
    stop, heard = threading.Event(), []

    def interrupted(number: int, _: object) -> None:
        heard.append(number)
        stop.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        print("\nStopping, and keeping the best so far. Ctrl-C again gives it up.", file=sys.stderr)

    usual = {number: signal.signal(number, interrupted) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop, heard
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)


def destination(output: Path, *, stopped: bool) -> Path:
    """A stopped fit never replaces a file."""
    return free_name(output.with_suffix(".stopped.sinr")) if stopped and output.exists() else output
