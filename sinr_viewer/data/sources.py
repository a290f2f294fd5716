"""From paths to a Dataset: which files a folder stands for, and how several files belong together."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path

from sinr_viewer.data.assembling import finished
from sinr_viewer.data.contents import Contents, Options
from sinr_viewer.data.dataset import Dataset
from sinr_viewer.data.readers.formats import SUFFIXES, format_of, is_store
from sinr_viewer.data.readers.images.frames import with_frames
from sinr_viewer.data.series import combined, natural
from sinr_viewer.errors import ChoiceNeeded, InputError, NoSeries
from sinr_viewer.files import KnownFile, PathLike, readable, suffix_of

_INDEXES = (".pvd", ".series", ".case", ".foam", ".xdmf", ".xmf")  # These stand for the files beside them.


def read_files(given: Sequence[PathLike], options: Options) -> Dataset:
    named, paths, unused = [Path(path).expanduser() for path in given], list[Path](), dict[str, str]()
    for path in named:
        own, others = files_in(path) if path.is_dir() and not is_store(path) else ([path], [])
        # A store is a folder, and an OpenFOAM case's mark is an empty file.
        paths += [p if p.is_dir() or (suffix_of(p) == ".foam" and p.is_file()) else readable(p) for p in own]
        unused |= {other.name: "another kind of file" for other in others}
    data = finished(found := _together(paths, options), options)
    inputs = [*paths, *(found.companions if isinstance(found, Contents) else found.files)]
    changed = {each.name: value for each in fields(options) if (value := getattr(options, each.name)) != each.default}
    about = replace(data.about, inputs=tuple(map(KnownFile.of, dict.fromkeys(inputs))))
    return replace(data, about=about, files=tuple(named), options=changed, unused={**data.unused, **unused})


def _together(paths: list[Path], options: Options) -> Contents | Dataset:
    files: list[Contents] = []
    for path in paths:
        if isinstance(found := format_of(path).read(path, options), Contents):
            files.append(found)
        elif len(paths) == 1:
            return found
        else:
            other = paths[1] if path == paths[0] else paths[0]
            raise NoSeries(f"{path}: is a {found.kind}, which cannot be in a series with {other}. Give one at a time.")
    return with_frames(paths, files) or combined(paths, files, options.time_step)


def files_in(folder: Path) -> tuple[list[Path], list[Path]]:
    """The files of a folder that are its data, and its other files of data. With none, those of its subfolders."""
    for pattern in ("*", "*/*"):
        visible = (
            path
            for path in folder.glob(pattern)
            if not any(part.startswith(".") for part in path.relative_to(folder).parts)
        )
        if known := sorted((path for path in visible if suffix_of(path) in SUFFIXES), key=natural):
            break
    else:
        raise InputError(f"{folder}: holds no file of data. The suffixes that are read: {', '.join(SUFFIXES)}.")
    if indexes := [path for path in known if suffix_of(path) in _INDEXES]:
        if len(indexes) > 1:
            choices = {path.name: {"source": str(path)} for path in indexes}
            raise ChoiceNeeded(f"{folder}: holds several cases.", f"Give one of: {', '.join(choices)}.", choices)
        return indexes, []
    usual = Counter(map(suffix_of, known)).most_common(1)[0][0]
    if len(known) <= 3 and any(suffix_of(path) == ".flo" for path in known):
        return known, []
    return [path for path in known if suffix_of(path) == usual], [path for path in known if suffix_of(path) != usual]
