"""The files that give a mesh its colours: material libraries and textures."""

import re
from pathlib import Path, PureWindowsPath

import numpy as np

from sinr_viewer.data.paint import Texture
from sinr_viewer.geometry import Array

_MOST_BYTES = 1 << 28
_SWITCHES = re.compile(r"^(?:-\w+(?:\s+(?:on|off|[-+.\d]+)(?=\s))+\s+)*")


class Materials:
    """Of a mesh file. It lists the `files` that were read, and those that are `unused`, with the reason."""

    def __init__(self, path: Path) -> None:
        self._folder, self._textures = path.parent, dict[str, Texture | None]()
        self.files: list[Path] = []
        self.unused: dict[str, str] = {}

    def texture(self, name: str) -> Texture | None:
        if name not in self._textures:
            content = self._content(name)
            self._textures[name] = None if content is None else self.decoded(name, content)
        return self._textures[name]

    def decoded(self, name: str, content: bytes) -> Texture | None:
        if (texture := Texture.of(content)) is None:
            self.unused[name] = "not an image that can be read"
        return texture

    def library(self, name: str) -> dict[str, tuple[Array, str]]:
        """The colour and the texture's file of each material in an MTL file."""
        found, text = {}, "\n" + (self._content(name) or b"").decode("utf-8-sig", "replace")
        for block in re.split(r"(?i)\n\s*newmtl[ \t]", text)[1:]:
            colour = re.search(r"(?im)^\s*Kd" + r"\s+(\d*\.?\d+(?:e[-+]?\d+)?)" * 3, block)
            image = re.search(r"(?im)^\s*map_Kd\s+(.*\S)", block)
            # Programs write a grey, or black, beside a texture that is meant to be seen as it is.
            tint = np.array(colour.groups(), dtype=float) if colour and not image else np.ones(3)
            found[block.partition("\n")[0].strip()] = tint, _SWITCHES.sub("", image[1]) if image else ""
        return found

    def _content(self, name: str) -> bytes | None:
        """Only from the mesh's folder or below it, so that a file cannot bring in the user's other pictures."""
        named = PureWindowsPath(name.strip('"'))
        for file in (
            (self._folder / named.as_posix(), self._folder / named.name)
            if not named.drive
            else (self._folder / named.name,)
        ):
            if (
                file.resolve().is_relative_to(self._folder.resolve())
                and file.is_file()
                and file.stat().st_size < _MOST_BYTES
            ):
                self.files.append(file)
                return file.read_bytes()
        self.unused[name] = "not in the mesh's folder"
        return None
