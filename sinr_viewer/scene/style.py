"""What a figure has around its picture."""

from dataclasses import dataclass

from sinr_viewer.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Style:
    """A `title`; `axes` with ticks and units; a `time_stamp`; and whether it is cropped `tight` to what is drawn.

    What is None is automatic. A scene with no camera is tight, a tight 2D one has axes, and a tight one that changes
    has a time stamp.
    """

    title: str = ""
    axes: bool | None = None
    time_stamp: bool | None = None
    tight: bool | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.title, str) or {type(self.axes), type(self.time_stamp), type(self.tight)} - {
            bool,
            type(None),
        }:
            raise InputError(
                "A figure's title is text, and its axes, time stamp and tightness are True, False or None."
            )
