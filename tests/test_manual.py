"""The manual's code runs, its links lead somewhere, and public functions explain themselves."""

import inspect
import re
import runpy
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import sinr_viewer as sv

ROOT = Path(__file__).parent.parent
WALKS = runpy.run_path(str(ROOT / "scripts/walkthroughs.py"))


@pytest.mark.parametrize("page", WALKS["PAGES"], ids=lambda page: page.stem)
def test_a_walk_through_makes_its_pictures(page, data, tmp_path):
    pictures = WALKS["run"](page, data, tmp_path)
    assert pictures
    for picture in pictures:
        assert (np.array(Image.open(picture).convert("L")) < 230).mean() > 0.04, picture.name


def test_links_lead_to_files_and_headings():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for name, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings], page.name


def test_public_names_have_docstrings():
    members = (getattr(sv, name) for name in sv.__all__)
    assert not [each for each in members if (inspect.isfunction(each) or inspect.isclass(each)) and not each.__doc__]
