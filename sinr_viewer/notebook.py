"""Pictures in a notebook."""

from importlib import import_module


class Pictured:
    def _repr_png_(self) -> bytes:
        # By name, because drawing lies above all that can be drawn.
        return bytes(import_module("sinr_viewer.output.pictures").png_of(self))
