"""From a command to its first picture, each in a new process. It needs a display."""

import subprocess
import sys
import time

from evaluator import COLUMNS
from table import Table

# Each command runs as it is, but its event loop ends at the first frame that has enough layers in it.
_UNTIL_SHOWN = """
import os, sys, time
{imports}
import napari

def run(**_):
    from qtpy.QtWidgets import QApplication, QOpenGLWidget
    viewer = napari.current_viewer()
    def shown():
        if len(viewer.layers) >= {layers}:
            print(time.time(), flush=True)
            os._exit(0)
    for widget in QApplication.allWidgets():
        if isinstance(widget, QOpenGLWidget):
            widget.frameSwapped.connect(shown)
            widget.update()
    QApplication.exec()

napari.run = run
sys.argv = {arguments}
from {module} import main
main()
"""


def seconds_to_picture(**command):
    start = time.time()
    return float(subprocess.check_output([sys.executable, "-c", _UNTIL_SHOWN.format(**command)]).split()[-1]) - start


def startup(table):
    commands = (
        {"imports": "", "layers": 1, "module": "sinr_viewer.cli", "arguments": ["sinr-viewer", "view", "bunny"]},
        {"imports": "import torch", "layers": 0, "module": "napari.__main__", "arguments": ["napari"]},
    )
    ours, theirs = map(
        min, zip(*([seconds_to_picture(**command) for command in commands] for _ in range(4)), strict=True)
    )
    against = "`napari` to its empty window, plus `import torch`"
    cells = f"{ours:.1f} s", f"{theirs:.1f} s", f"{ours / theirs:.2f} ×"
    table.row("`sinr-viewer view bunny` to its first picture", against, *cells, "≤ 1.25 ×")


if __name__ == "__main__":
    startup(Table(*COLUMNS))
