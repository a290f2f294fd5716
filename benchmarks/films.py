"""The peak memory of a film, and of one with ten times the frames, each in a new process."""

import subprocess
import sys
import tempfile
from pathlib import Path

from table import Table

_FILM = """
import resource, sys, sinr_viewer as sv
sv.film(sv.load(sys.argv[1]), sys.argv[2], seconds=float(sys.argv[3]), size=(640, 480))
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""

if __name__ == "__main__":
    table = Table("film, 640 × 480", "25 frames, MB", "250 frames, MB", "ratio")
    with tempfile.TemporaryDirectory() as folder:
        for demo, name in (("bunny", "turntable.mp4"), ("flow", "time.gif")):
            commands = ([sys.executable, "-c", _FILM, demo, Path(folder) / name, seconds] for seconds in ("1", "10"))
            short, long = (float(subprocess.check_output(command)) / 1e6 for command in commands)
            table.row(f"{demo}: {name}", f"{short:.0f}", f"{long:.0f}", f"{long / short:.2f}")
