"""Refit the demos that the package ships: `python scripts/make_demos.py [NAME...]`.

The bunny and Dimetrodon need their originals, from SINR_DATA or with --download.
"""

import argparse
import dataclasses

import sinr_viewer as sv
from sinr_viewer.analysis import describe_errors
from sinr_viewer.demos import navier_stokes
from sinr_viewer.demos.data import demo_data
from sinr_viewer.demos.table import FOLDER, TABLE
from sinr_viewer.demos.toys import toy_shapes
from sinr_viewer.fitting.cloud_encoder import with_encoder
from sinr_viewer.fitting.picture_encoder import with_picture_encoder
from sinr_viewer.fitting.training import Run


def fitted(name: str, download: bool) -> sv.Field:
    data = toy_shapes() if name == "family" else demo_data(name, download=download)
    return sv.fit(data, steps=TABLE[name].steps, size=TABLE[name].size, device="cpu", family=name == "family")


def turbulence() -> sv.Field:
    series = navier_stokes.as_series(navier_stokes.solved(navier_stokes.random_states(64, seed=0)))
    model = sv.train_forecast(**series, steps=TABLE["turbulence"].steps)
    return sv.forecast(model, navier_stokes.demo_state().permute(1, 2, 0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(TABLE))
    parser.add_argument("--download", action="store_true")
    arguments = parser.parse_args()
    for name in arguments.names:
        field = turbulence() if name == "turbulence" else fitted(name, arguments.download)
        field = with_encoder(field, Run()) if name in ("bunny", "family") else field
        field = with_picture_encoder(field, Run(steps=5000)) if field.pictures else field
        # The photographs are their makers', so a demo ships without them.
        about = dataclasses.replace(
            field.about,
            inputs=(),
            frames=(),
            name=name,
            credit=TABLE[name].credit,
            fit=dataclasses.replace(field.about.fit, demo=name),
        )
        dataclasses.replace(field, about=about, pictures=()).save(FOLDER / f"{name}.sinr")
        print(
            describe_errors(
                field.about.fit.final or field.about.fit.withheld, f"{name}, in {field.about.fit.seconds} s"
            ),
            flush=True,
        )


if __name__ == "__main__":
    main()
