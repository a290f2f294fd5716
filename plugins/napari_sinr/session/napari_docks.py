"""napari's own docks for layers. In our window they stay out of the way until they are wanted."""

from qtpy.QtWidgets import QDockWidget, QWidget


def show_layer_docks(window: QWidget, shown: bool | None = None) -> None:
    """By default it toggles them."""
    docks = [dock for dock in window.findChildren(QDockWidget) if dock.objectName() in ("layer list", "layer controls")]
    shown = any(dock.isHidden() for dock in docks) if shown is None else shown
    for dock in docks:
        dock.setVisible(shown)
        if shown:
            dock.raise_()
