"""5,000 pictures of CIFAR-10: the example's wide ResNet, steerable and conventional, with as many weights."""

import runpy
import zipfile
from functools import partial
from pathlib import Path

import numpy as np
import torch
from classifying import DATA, arguments_for, count, error, listed, split, trained
from PIL import Image
from table import Table
from torch.nn import functional

wide_resnet = runpy.run_path(str(Path(__file__).parents[1] / "examples/wide_resnet.py"))["wide_resnet"]
MODELS = {"steerable": (("D_4", "D_4", "mirror"), (4, 8, 40)), "conventional": (("C_1",) * 3, (18, 36, 50))}


HALF = torch.cpu._is_avx512_bf16_supported()


def pictures(part):
    """With one more row and column, so that a stride keeps the centre."""
    with zipfile.ZipFile(DATA / "cifar10_part.zip") as archive:
        names = sorted(name for name in archive.namelist() if name.startswith(part) and name.endswith(".jpg"))
        pixels = torch.tensor(np.array([Image.open(archive.open(name)).convert("RGB") for name in names]))
    labels = np.unique([name.split("/")[-2] for name in names], return_inverse=True)[1]
    return functional.pad((pixels.permute(0, 3, 1, 2) - 120.0) / 64, [0, 1, 0, 1]), torch.tensor(labels)


def varied(images, generator):
    """Each is shifted by up to four pixels, and every other one is mirrored."""
    wide, corners = functional.pad(images, [4] * 4, "reflect"), torch.randint(9, (len(images), 2), generator=generator)
    images = torch.stack([each[:, y : y + 33, x : x + 33] for each, (y, x) in zip(wide, corners.tolist(), strict=True)])
    images[::2] = images[::2].flip(3)
    return images


if __name__ == "__main__":
    asked = arguments_for(__doc__, MODELS, epochs=30)
    train, test = split(pictures("train"), pictures("test"), asked.validate)
    table = Table("network", "weights", "test error on each seed, %", "on the training pictures")
    for name in asked.models:
        build = partial(wide_resnet, *MODELS[name])
        networks = [trained(build, seed, asked.epochs, *train, varied=varied, half=HALF) for seed in asked.seeds]
        errors = [listed(error(each, *part) for each in networks) for part in (test, train)]
        table.row(name, f"{count(networks[0]):,}", *errors)
