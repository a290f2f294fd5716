"""A SINR in the user's own loop, and walls: `scripts/bench latents [module walls]`. The walls need SINR_DATA."""

import os
import sys
from pathlib import Path

import numpy as np
import torch
from table import Table
from timing import side_by_side, timed

import sinr_viewer as sv


def module():
    table = Table("forward and backward", "the module", "its body and head alone", "ratio")
    for body, width, shape in (
        ("sines", 128, (16_384,)),
        ("mlp", 128, (16_384,)),
        ("grid", 64, (16_384,)),
        ("sines", 128, (16, 1024)),
        ("sines", 64, (4096,)),
        ("sines", 64, (512,)),
    ):
        net, x = sv.SINR(2, {"velocity": "vector"}, body=body, width=width), 2 * torch.rand(*shape, 2) - 1
        z, flat = sv.Latent(torch.eye(2).expand(*shape[:-1], 2, 2), torch.zeros(*shape[:-1], 2)), x.view(-1, 2).T
        ours, theirs = side_by_side(
            lambda net=net, x=x, z=z: net(x, z)["velocity"].square().mean().backward(),
            lambda net=net, flat=flat: net.body.head(net.body(flat)).square().mean().backward(),
            rounds=40,
        )
        what = f"{body}, {width} wide, {' × '.join(f'{n:,}' for n in shape)} points"
        table.row(what, f"{1e3 * ours:.2f} ms", f"{1e3 * theirs:.2f} ms", f"{ours / theirs:.2f} ×")


def walls():
    """Five samples of 2 %, each of another time. The errors are RMS, at withheld points, as shares of the inflow."""
    pod = np.load(Path(os.environ.get("SINR_DATA", ".")) / "simulations/cylinder_Re100_pod.npz")
    x, radii = pod["points"], np.linalg.norm(pod["points"], axis=1)
    angles = np.random.default_rng(0).random(20_000) * 2 * np.pi
    ring = np.c_[np.cos(angles), np.sin(angles)] / 2
    table = Table("fit", "largest speed on the wall", "error within half a radius of it", "error overall", "seconds")
    for incompressible in (False, True):
        for wall in (None, lambda p: np.linalg.norm(p, axis=1) - 0.5):
            figures = []
            for seed in range(100, 105):
                u = pod["mean"] + np.einsum("m,mpc->pc", pod["a"][11 * seed % 600], pod["modes"])
                seen, fits = np.random.default_rng(seed).random(len(x)) < 0.02, []
                given = {"source": x[seen], "values": u[seen], "walls": wall, "incompressible": incompressible}
                seconds = timed(lambda given=given, fits=fits: fits.append(sv.fit(**given)))
                squares = np.square(fits[0](x)["velocity"] - u).sum(axis=1)
                errors = (squares[~seen & where].mean() ** 0.5 for where in ((radii > 0.501) & (radii < 0.75), True))
                figures.append([np.linalg.norm(fits[0](ring)["velocity"], axis=1).max(), *errors, seconds])
            name = ("walls" if wall else "no walls") + ", incompressible" * incompressible
            table.row(name, *(f"{each.min():.2g} to {each.max():.2g}" for each in np.array(figures).T))


if __name__ == "__main__":
    for part in (module, walls):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
