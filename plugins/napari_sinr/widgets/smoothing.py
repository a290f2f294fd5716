"""The slider for a fit's smoothing."""

from qtpy.QtCore import Signal
from qtpy.QtWidgets import QCheckBox, QWidget

from napari_sinr.widgets.controls import NumberControl, lay_out

_WIDEST = 6  # On the slider. More can be typed.


class SmoothingSlider(QWidget):
    """Until it is moved it is automatic, and shows what the fit has chosen."""

    chosen = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._slider = NumberControl(
            "smoothing", "In the data's spacings. 0 meets the data exactly.", lambda _: None, plays=False
        )
        self._slider.setRange(0, _WIDEST)
        self._slider.text.native.setFixedWidth(44)
        self._auto = QCheckBox("auto", objectName="auto_smoothing", toolTip="As much as cross-validation supports.")
        self._slider.valueChanged.connect(self._on_moved)
        self._auto.clicked.connect(self.chosen)
        lay_out(self, self._slider, self._auto)
        self.reset()

    @property
    def wanted(self) -> float | None:
        return None if self._auto.isChecked() or not self.isEnabled() else self._slider.value()

    def reset(self) -> None:
        self._auto.setChecked(True)
        self.suggest(0)

    def suggest(self, width: float) -> None:
        if self._auto.isChecked():
            self._slider.display(round(width, 2))

    def _on_moved(self) -> None:
        self._auto.setChecked(False)
        self.chosen.emit()
