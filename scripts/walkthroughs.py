"""Run the code of the manual's walk-throughs. As a script, it remakes their pictures. It reads SINR_DATA."""

import os
import re
import shutil
import tempfile
from contextlib import chdir
from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"
PAGES = sorted(DOCS.glob("walk-*.md"))


def run(page: Path, data: Path, folder: Path) -> list[Path]:
    """Returns where the pictures that the page shows should now be."""
    shutil.copytree(data / "piv/tsi_insight_soapfilm", folder / "piv")
    shutil.copy(data / "meshes/bun_zipper.ply", folder / "part.ply")
    shutil.copy(data / "scans/bun045.ply", folder / "scan.ply")
    text = page.read_text(encoding="utf-8")
    with chdir(folder):
        exec(compile("".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), page.name, "exec"), {})
    return [folder / name for name in re.findall(r"\(images/(.*?)\)", text)]


if __name__ == "__main__":
    for each in PAGES:
        with tempfile.TemporaryDirectory() as scratch:
            for picture in run(each, Path(os.environ["SINR_DATA"]), Path(scratch)):
                shutil.copy(picture, DOCS / "images")
