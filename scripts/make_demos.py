"""Refit the demos that the package ships: `python scripts/make_demos.py [NAME...]`.

The bunny and Dimetrodon need their originals, from SINR_DATA or with --download.
"""

import argparse
import dataclasses

import sinr_viewer as sv
from sinr_viewer.data.demos import CREDITS, demo_data
from sinr_viewer.data.toys import toy_shapes
from sinr_viewer.fitting.encoders import with_encoder
from sinr_viewer.fitting.picture_encoders import with_picture_encoder
from sinr_viewer.measure import describe_errors
from sinr_viewer.model.storage import DEMO_FOLDER

STEPS = {"bunny": 1500, "flow": 1, "dimetrodon": 12000, "motorcycle": 10000, "types": 1, "family": 1800}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(STEPS))
    parser.add_argument("--download", action="store_true")
    arguments = parser.parse_args()
    for name in arguments.names:
        data = toy_shapes() if name == "family" else demo_data(name, download=arguments.download)
        field = sv.fit(data, steps=STEPS[name], device="cpu", family=name == "family")
        field = with_encoder(field) if name in ("bunny", "family") else field
        field = with_picture_encoder(field, steps=5000) if field.pictures else field
        # The photographs are their makers', so a demo ships without them.
        about = dataclasses.replace(
            field.about, inputs=(), frames=(), name=name, credit=CREDITS[name], fit={**field.about.fit, "demo": name}
        )
        dataclasses.replace(field, about=about, pictures=()).save(DEMO_FOLDER / f"{name}.sinr")
        print(describe_errors(field.about.fit["final"], f"{name}, in {field.about.fit['seconds']} s"), flush=True)


if __name__ == "__main__":
    main()
