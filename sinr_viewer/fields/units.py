"""Units of length and of speed, as files spell them. A field is loaded without pint, so they are listed here."""

import re

METRES = {"km": 1e3, "m": 1.0, "cm": 1e-2, "mm": 1e-3, "µm": 1e-6, "nm": 1e-9, "in": 0.0254, "ft": 0.3048}
SECONDS = {"h": 3600.0, "min": 60.0, "s": 1.0, "ms": 1e-3, "µs": 1e-6, "ns": 1e-9}
_SPELLINGS = {
    r"met(er|re)s?$": "m",
    r"sec(ond)?s?$": "s",
    r"^kilo": "k",
    r"^centi": "c",
    r"^milli": "m",
    r"^nano": "n",
    r"^microns?$": "µm",
    r"^(micro|u|μ)(?=[ms]$)": "µ",
    r"^pix(el)?s?$": "px",
    r"^inch(es)?$": "in",
    r"^(foot|feet)$": "ft",
    r"^hours?$": "h",
    r"^minutes?$": "min",
}
_RATE = re.compile(r"(\w+)(?:\s*(?:/|\sper\s)\s*([^\s/]+)|[\s.*·]+([^\W\d¹]+)(?:(?:\^|\*\*)?-1|⁻¹))?")


def symbol_of(unit: str) -> str:
    """
    >>> symbol_of("Micrometres"), symbol_of("sec")
    ('µm', 's')
    """
    symbol = unit.strip().lower()
    for spelling, short in _SPELLINGS.items():
        symbol = re.sub(spelling, short, symbol)
    return symbol if symbol in (*METRES, *SECONDS, "px") else unit.strip()


def rate_of(unit: str) -> tuple[str, str]:
    """What is counted, and per what.

    >>> rate_of("m s**-1"), rate_of("Pa")
    (('m', 's'), ('Pa', ''))
    """
    found = _RATE.fullmatch(unit.strip())
    return (symbol_of(found[1]), symbol_of(found[2] or found[3] or "")) if found else (unit, "")


def factor_between(one: str, other: str) -> float | None:
    """How many of the other unit the one is. None if they are not two lengths or two times."""
    one, other = symbol_of(one), symbol_of(other)
    ratios = (table[one] / table[other] for table in (METRES, SECONDS) if one in table and other in table)
    return 1.0 if one == other else next(ratios, None)


def travel(unit: str, position_unit: str, time_unit: str) -> float | None:
    """How far a unit of speed goes in a unit of time. None if the units do not tell.

    >>> travel("m/s", "mm", "s"), travel("", "", ""), travel("m/s", "m", "")
    (1000.0, 1.0, None)
    """
    length, per = rate_of(unit)
    if not per:
        return 1.0
    far, long = factor_between(length, position_unit), factor_between(per, time_unit)
    return far / long if far and long else None


def per_length(unit: str, position_unit: str) -> tuple[float, str]:
    """The factor that takes a slope to its proper unit, and that unit.

    >>> per_length("m/s", "mm"), per_length("Pa", "mm")
    ((1000.0, '1/s'), (1.0, 'Pa/mm'))
    """
    if not (unit and position_unit):
        return 1.0, ""
    top, bottom = rate_of(unit)
    if (factor := factor_between(top, position_unit)) is not None:
        return factor, bottom and f"1/{bottom}"
    return 1.0, f"{unit}/{position_unit}" if unit.isalpha() else f"{unit} per {position_unit}"


def squared(unit: str) -> str:
    return unit and (f"{unit}²" if unit.isalpha() or re.fullmatch(r"1/[^\W\d]+", unit) else f"({unit})²")


def titled(name: str, unit: str) -> str:
    return f"{name} ({unit})" if unit else name
