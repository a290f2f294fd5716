"""How bad input, a question and a wait reach the user in the window."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from napari.utils.notifications import show_error
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QApplication, QInputDialog, QLabel, QWidget

from sinr_viewer.errors import ChoiceNeeded, InputError


@contextmanager
def reporting() -> Iterator[None]:
    """Show bad input as one of napari's notifications, with no traceback."""
    try:
        yield
    except InputError as error:
        show_error(str(error))


@contextmanager
def waiting() -> Iterator[None]:
    QApplication.setOverrideCursor(Qt.CursorShape.WaitCursor)
    try:
        yield
    finally:
        QApplication.restoreOverrideCursor()


def ask_which(
    parent: QWidget | None, question: ChoiceNeeded, so_far: Mapping[str, Any], then: Callable[[dict[str, Any]], None]
) -> None:
    """A list of its choices. `then` gets the keywords for reading: those `so_far`, and the chosen ones."""
    if not question.choices:
        raise question

    def answered(label: str) -> None:
        answer = {**so_far, **question.choices[label]}
        for key in ("select", "types"):
            if isinstance(so_far.get(key), Mapping) and isinstance(answer[key], Mapping):
                answer[key] = {**so_far[key], **answer[key]}
        then(answer)

    dialog = QInputDialog(parent or QApplication.activeWindow(), objectName="choice", windowTitle="Choose")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setOption(QInputDialog.InputDialogOption.UseListViewForComboBoxItems)
    dialog.setLabelText(question.problem)
    dialog.setComboBoxItems(list(question.choices))
    dialog.findChild(QLabel).setTextFormat(Qt.TextFormat.PlainText)
    dialog.textValueSelected.connect(answered)
    dialog.open()
