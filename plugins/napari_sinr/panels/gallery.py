"""The demos, each with a picture and a line."""

from collections.abc import Callable

from qtpy.QtCore import QSize, Qt
from qtpy.QtGui import QIcon
from qtpy.QtWidgets import QDialog, QGridLayout, QToolButton, QWidget

from napari_sinr.widgets.controls import label
from sinr_viewer.demos.table import FOLDER, TABLE

_COLUMNS, _SIZE = 5, QSize(240, 170)


class Gallery(QDialog):
    def __init__(self, parent: QWidget, on_chosen: Callable[[str], None]) -> None:
        super().__init__(parent, objectName="gallery", windowTitle="Demos")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        grid = QGridLayout(self)
        for index, (name, demo) in enumerate(TABLE.items()):
            tile = QToolButton(text=name, objectName=f"demo_{name}", icon=QIcon(str(FOLDER / f"{name}.png")))
            tile.setIconSize(_SIZE)
            tile.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
            tile.clicked.connect(self.accept)
            tile.clicked.connect(lambda _=False, name=name: on_chosen(name))
            (line := label()).setText(demo.line)
            line.setFixedWidth(_SIZE.width())
            row, column = divmod(index, _COLUMNS)
            grid.addWidget(tile, 2 * row, column)
            grid.addWidget(line, 2 * row + 1, column, Qt.AlignmentFlag.AlignTop)
