"""Refit the demos that the package ships: `python scripts/make_demos.py [NAME...]`.

The bunny and Dimetrodon need their originals, from SINR_DATA or with --download.
"""

import argparse
import dataclasses

import sinr_viewer as sv
from sinr_viewer.data.demos import demo_data
from sinr_viewer.measure import describe_errors
from sinr_viewer.model.storage import DEMO_FOLDER

STEPS = {"bunny": 1500, "flow": 1, "dimetrodon": 12000, "motorcycle": 10000, "types": 1}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(STEPS))
    parser.add_argument("--download", action="store_true")
    arguments = parser.parse_args()
    for name in arguments.names:
        field = sv.fit(demo_data(name, download=arguments.download), steps=STEPS[name], seed=0, device="cpu")
        # The photographs are their makers', so a demo ships without them.
        about = dataclasses.replace(field.about, fit={**field.about.fit, "demo": name})
        dataclasses.replace(field, about=about, pictures=()).save(DEMO_FOLDER / f"{name}.sinr")
        print(describe_errors(field.about.fit["final"], f"{name}, in {field.about.fit['seconds']} s"), flush=True)


if __name__ == "__main__":
    main()
