"""The command line. Each command imports what it needs when it runs, so that `--help` is quick."""

import io
import sys
from collections.abc import Callable

import typer

from sinr_viewer.cli import align, check, export, fit, forecast, lab, paper, probe, render, view
from sinr_viewer.errors import InputError

app = typer.Typer(
    help="See and steer equivariant neural fields. With no command, it opens the explorer.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_COMMANDS: dict[str, Callable[..., None]] = {
    "view": view.view,
    "fit": fit.fit,
    "export": export.export,
    "render": render.render,
    "probe": probe.probe,
    "check": check.check,
    "align": align.align,
    "train": forecast.train,
    "forecast": forecast.forecast,
    "lab": lab.lab,
    "paper": paper.paper,
}
for _name, _command in _COMMANDS.items():
    app.command(_name)(_command)


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # A pipe on Windows cannot hold every letter of a file's name.
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = sys.argv[1:] if arguments is None else arguments
    if not arguments or arguments[0] not in (*_COMMANDS, "-h", "--help"):
        arguments = ["view", *arguments]
    try:
        app(arguments, prog_name="sinr-viewer")
    except InputError as error:
        print(f"sinr-viewer: {error}", file=sys.stderr)
        sys.exit(2)
