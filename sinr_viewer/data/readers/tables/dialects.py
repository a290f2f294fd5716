"""The programs that write tables, and what each one's files mean without saying so."""

import re
from dataclasses import dataclass

from sinr_viewer.data.values import Nature


@dataclass(frozen=True)
class Dialect:
    """It is known by a `mark` in the lines above the rows."""

    name: str
    mark: str
    nature: Nature = "measured"
    y_down: bool = False
    zero_is_masked: bool = False


DIALECTS = (
    Dialect("DaVis", r"#\s*davis", zero_is_masked=True),
    Dialect("PIVlab", r"pivlab|vector type \[-\]", y_down=True),
    Dialect("Dantec", r">>\*(header|data)\*<<"),
    Dialect("TSI Insight", r'"chc"'),
    Dialect("COMSOL", r"^%\s*(model|dimension|nodes|version):", "simulated"),
    Dialect("CFX", r"^\[data\]|\bx \[ \w+ \]", "simulated"),
    Dialect("Fluent", r"\bx-coordinate\b", "simulated"),
    Dialect("ParaView", r"\bpoints[:_]0\b", "simulated"),
    Dialect("STAR-CCM+", r"\w\[i\] \(", "simulated"),
)
PLAIN = Dialect("", "")


def dialect_of(header: str) -> Dialect:
    return next((each for each in DIALECTS if re.search(each.mark, header, re.IGNORECASE | re.MULTILINE)), PLAIN)
