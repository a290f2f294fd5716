"""A small Matplotlib plot in a dock."""

from collections.abc import Sequence
from typing import Any

from matplotlib.backends.backend_qtagg import FigureCanvasQTAgg
from matplotlib.figure import Figure

from sinr_viewer.output.renderers.style import Look


class Plot(FigureCanvasQTAgg):
    def __init__(self, name: str) -> None:
        super().__init__(Figure(dpi=90, facecolor="none"))
        self.setObjectName(name)
        self.setFixedHeight(170)
        self.setStyleSheet("background: transparent")
        self.axes = self.figure.add_axes((0.22, 0.21, 0.75, 0.7), facecolor="none")
        self.axes.locator_params(nbins=4)
        self.axes.ticklabel_format(scilimits=(-2, 4))
        self.hide()

    def show_lines(self, across: str, up: str, lines: Sequence[tuple[Any, Any, str]]) -> None:
        """Each is its x, its y and its colour."""
        look = Look("none", self.palette().text().color().name(), "none", 8.5)
        for old in list(self.axes.lines):
            old.remove()
        for x, y, colour in lines:
            self.axes.plot(x, y, color=colour, linewidth=1.2, marker="o" if len(x) < 30 else "", markersize=3)
        self.axes.relim()
        self.axes.autoscale_view()
        self.axes.set_xlabel(across, labelpad=2, **look.text())
        self.axes.set_ylabel(up, labelpad=2, **look.text())
        look.dress(self.axes)
        self.draw_idle()
