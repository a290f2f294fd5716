"""What the names of arrays and columns usually mean."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

_AXES = {
    "x": r"lon(gitude)?(2d)?|long|navlon|xlong|east(ing)?",
    "y": r"lat(itude)?(2d)?|navlat|xlat|north(ing)?",
    "t": r"t|times?|timestamp|timestep|validtime|frame|date|datetime|solutiontime|physicaltime",
}
_POSITION = re.compile(
    r"(?:(?:pos|position|points?|coord|coords|coordinates?|centroid|cellcent(?:re|er))(?P<numbered>[xyz012]))"
    r"|(?P<named>[xyz])(?:pos|position|coord|coordinate|c|loc|location|grid|axis)?"
)
_SPEED = re.compile(
    r"|u|v|vel|velocity|velocities|velocityvectors?|u?v?wnd|wind|current|[aos]|rot|\d+m?|component|comp|uv|uvw"
)
_MOTION = re.compile(r"vel|wind|current|flow|^d$|disp|mean|avg|filtered|original|smoothed")
_NO_VECTOR = re.compile(r"rms|std|var|sigma|err|uncert|^d[a-z]d$|^dd[xyz]$|grad|peak|index|size|^[nl]$|min|max")
_DIRECTIONS = {"eastward": "x", "zonal": "x", "northward": "y", "meridional": "y", "upward": "z"}
_DIRECTIONS |= {"east": "x", "north": "y"}
_LETTERS = {"x": "xyz", "u": "uvw", "0": "012", "1": "123", "i": "ijk"}
_COLOUR = re.compile(r"colou?rs?|rgba?|^(red|green|blue)$")
_NORMAL = re.compile(r"^(n[xyz]|(surface|point|vertex|cell)?normals?[xyz012]?)$")
_IDENTITY = re.compile(r"^(|id|index|row|unnamed\d+|(node|cell|point|element)(number|no))$")
_NUMBERING = re.compile(r"ids?$|index|indices|label|region|material|zone|part$|number$|^[ijk]$|^(frame|step)$")


def key_of(name: str) -> str:
    """The name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name.lower()) + "|" * ("|" in name)


def axis_of(name: str) -> str | None:
    """x, y, z or t, if a coordinate of this name is one of those. Longitude is x, and latitude y."""
    if found := _POSITION.fullmatch(key := key_of(name)):
        return (found["named"] or found["numbered"]).translate(str.maketrans("012", "xyz"))
    return next((axis for axis, pattern in _AXES.items() if re.fullmatch(pattern, key)), None)


def is_geographic(name: str) -> bool:
    return axis_of(name) in ("x", "y") and bool(re.search("lat|lon", key_of(name)))


def is_colour(name: str, among: Iterable[str] = ()) -> bool:
    """B is a magnetic field and alpha a share, unless they are `among` a colour's other parts."""
    keys = set(map(key_of, among))
    has_all = keys >= {"r", "g", "b"} or keys >= {"red", "green", "blue"}
    return bool(_COLOUR.search(key_of(name))) or (has_all and key_of(name) in ("r", "g", "b", "a", "alpha"))


def is_normal(name: str) -> bool:
    return bool(_NORMAL.search(key_of(name)))


def is_identity(name: str, *, whole: bool) -> bool:
    """Whether it numbers things. Some names say so only of `whole` numbers."""
    return bool(_IDENTITY.search(key := key_of(name)) or name.startswith("vtk") or (whole and _NUMBERING.search(key)))


def is_axial(name: str) -> bool:
    """Whether it keeps its sense of turning, and not its direction, in a mirror."""
    return bool(re.search(r"vort(?!.*(mag|abs|norm))|^curl|^omega[xyz]?$|^angularvel", key_of(name)))


def is_displacement(name: str) -> bool:
    return bool(re.search(r"displ|^disp(?!er|ar)|^warp|^deformation$", name.lower()))


def likeness_to_velocity(stem: str) -> int:
    """2 for the usual names of a velocity, 1 for others that speak of motion, and else 0."""
    return 2 if _SPEED.fullmatch(key_of(stem)) else int(bool(_MOTION.search(key_of(stem))) and not is_axial(stem))


@dataclass(frozen=True)
class Family:
    """Scalar arrays that are the components of one vector or tensor: the name of each, by its axes, as "x" or "xy"."""

    stem: str
    members: Mapping[str, str]


def families_in(titles: Mapping[str, str], axes: str) -> list[Family]:
    """Among the names of scalars, with their longer titles. A family has at least the components along the `axes`."""
    found: dict[tuple[str, str, str], dict[str, str]] = {}
    stems = {}
    for name, title in titles.items():
        for alphabet, before, after, component in _readings(name, title):
            stems[key := (alphabet, before.lower(), after.lower())] = f"{before} {after}".strip(" _-:.[]()")
            found.setdefault(key, {}).setdefault(component, name)
    families, taken = [], set[str]()
    for key, members in sorted(found.items(), key=lambda pair: (-len(pair[1]), -likeness_to_velocity(stems[pair[0]]))):
        rank = len(next(iter(members)))
        needed = set(axes) if rank == 1 else {"".join(sorted(a + b)) for a in axes for b in axes}
        is_vector = not _NO_VECTOR.search(key_of(stems[key])) and (key[0] != "123" or likeness_to_velocity(stems[key]))
        if needed <= members.keys() and not taken & set(members.values()) and (rank == 2 or is_vector):
            families.append(Family(stems[key], members))
            taken |= set(members.values())
    return families


def _readings(name: str, title: str) -> Iterator[tuple[str, str, str, str]]:
    """Each way to take the name as a component: the alphabet, the text before and after it, and its axes."""
    for alphabet in _LETTERS.values():
        to_axes, digits = str.maketrans(alphabet, "xyz"), alphabet.isdigit()
        for width in (2, 1):
            for found in re.finditer(rf"(?=([{alphabet}]{{{width}}}))", name, re.IGNORECASE):
                before, after = name[: found.start()], name[found.start() + width :]
                apart = not before[-1:].isalnum() and not after[:1].isalnum()
                at_an_end = not (before + after)[:1] or not before[-1:].isalpha() or not after[:1].isalpha()
                if digits:
                    at_an_end = not after.strip("])") and not before[-1:].isdigit() and (alphabet != "012" or apart)
                if at_an_end and (alphabet != "ijk" or (apart and before)):
                    yield alphabet + "2" * (width == 2), before, after, found[1].lower().translate(to_axes)
    if word := re.search("|".join(_DIRECTIONS), text := (title or name).lower()):
        yield "compass", text[: word.start()], text[word.end() :], _DIRECTIONS[word[0]]
