import numpy as np
import pytest

from sinr_viewer.data import read, read_points
from sinr_viewer.errors import InputError

POINTS = np.indices((7, 9))[::-1].reshape(2, -1).T * 0.5 + [10, -1]
VECTORS = np.c_[-POINTS[:, 1] + 0.125, POINTS[:, 0] - 12.25]
BAD = np.isin(np.arange(63), (10, 30, 31))


def table(header, *columns, separator=","):
    rows = np.column_stack(columns or (POINTS, VECTORS)).tolist()
    return "\n".join([*header.splitlines(), *(separator.join(map(repr, row)) for row in rows)]) + "\n"


@pytest.fixture
def saved(tmp_path):
    def save(text, name="a.txt"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return save


CLEAN = table("x [mm],y [mm],u [m/s],v [m/s]")
VARIANTS = {
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "spaces": CLEAN.replace(",", "   "),
    "title and empty rows": "Run 3, 12 May 2024\n\n" + CLEAN.replace("\n", ",\n,,,,\n"),
    "quotes": "\n".join(
        '"' + x.replace(",", '" "').replace(".", ",").replace('" "', '","') + '"' for x in CLEAN.split("\n")
    ),
    "other order": table(
        "Vy (m/s)\tY (mm)\tVx (m/s)\tX (mm)",
        VECTORS[:, 1],
        POINTS[:, 1],
        VECTORS[:, 0],
        POINTS[:, 0],
        separator="\t",
    ),
    "full-width brackets": CLEAN.replace("[", "（").replace("]", "）"),
    "units below": table("X,Y,U,V\nmm,mm,m/s,m/s"),
    "index": table(",x_mm,y_mm,u m/s,v m/s", np.arange(63), POINTS, VECTORS),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_variants_read_the_same(saved, variant):
    samples = read(saved(VARIANTS[variant]))
    assert np.array_equal(samples.points, POINTS)
    assert np.array_equal(samples.values, VECTORS)
    assert samples.units() == {"position": "mm", "velocity": "m/s", "time": ""}
    assert (samples.cells, samples.nature, samples.about.y_down) == ((8, 6), "measured", False)


PROGRAMS = {
    "openpiv": table("# x,y,u,v,flags,mask", POINTS, VECTORS, BAD, BAD * 0),
    "old openpiv": table("", POINTS, VECTORS, BAD, separator="\t"),
    "signal to noise": table("", POINTS, VECTORS, POINTS[:, 0] / 7, BAD),
    "insight": table('VARIABLES="X mm", "Y mm", "U m/s", "V m/s", "CHC" ZONE I=9, J=7', POINTS, VECTORS, 1 - 4 * BAD),
    "davis 8": table('#DaVis 8.1 2D-vector 32 7 9 "position" "mm"', POINTS, VECTORS * ~BAD[:, None], separator="\t"),
    "davis 10": table(
        'TITLE = "B1"\nVARIABLES = "x", "y", "Vx", "Vy", "isValid"\nZONE T="Frame 0", I=9, J=7',
        POINTS,
        VECTORS,
        ~BAD,
        separator=" ",
    ),
    "pivlab": table(
        "PIVlab\nFRAME: 1\nx [m],y [m],u [m/s],v [m/s],Vector type [-]",
        POINTS,
        VECTORS,
        np.where(BAD, 2, 1 + 2 * (POINTS[:, 1] == 0)),
    ),
    "old pivlab": table(
        "PIVlab\nFRAME: 1\nx [m],y [m],u [m/s],v [m/s],vorticity [1/s]",
        POINTS,
        np.where(BAD[:, None], np.nan, VECTORS),
        POINTS[:, 1],
    ),
}


@pytest.mark.parametrize("program", PROGRAMS)
def test_each_programs_bad_vectors_are_left_out(saved, program):
    samples = read(saved(PROGRAMS[program]))
    assert np.array_equal(samples.values[:, :2], VECTORS[~BAD])
    assert sum(samples.left_out.values()) == 3
    assert samples.as_field().covers(POINTS).all()


def test_wild_vectors_go_and_a_jet_stays(saved):
    jet = np.c_[POINTS[:, 1] == 0, np.zeros(63)]
    assert len(read(saved(table("", POINTS, jet))).points) == 63
    assert np.array_equal(read(saved(table("", POINTS, VECTORS + 40 * BAD[:, None]))).values, VECTORS[~BAD])


def test_series_in_natural_order_and_time_columns(saved):
    paths = [saved(table("", POINTS, VECTORS + k), f"run{k}.txt") for k in (10, 2, 1)]
    series = read(paths, time_step=0.5)
    assert series.values[::63, 0].tolist() == [2.125, 3.125, 11.125]
    assert (series.times[::63].tolist(), series.about.time_range) == ([0, 0.5, 4.5], (0, 4.5))
    timed = read(saved(table("time (s),x,y,u,v", series.times + 3, series.points, series.values)))
    assert (timed.about.time_range, timed.about.time_unit, timed.cells) == ((3, 7.5), "s", (8, 6))


def test_3d_vectors_scalars_and_clouds(saved):
    points = np.random.default_rng(0).random((60, 3))
    assert np.array_equal(read(saved(table("", points, -points))).values, -points)
    assert list(read(saved(table("x,y,z,Pressure", points, points[:, 0]))).channels) == ["Pressure"]
    assert list(read(saved(table("x,y,T", points))).channels) == ["T"]
    assert read(saved(table("x,y,u,v,T", POINTS, VECTORS, POINTS[:, 0]))).times is None
    assert list(read(saved(table("", points))).channels) == ["value"]
    assert read(saved(table("x,y,z", points))).is_cloud


REFUSED = {
    "line 64 has 3 of 4": CLEAN[: CLEAN.rindex(",")],
    "line 3 has 'oops'": CLEAN.replace("10.5,-1.0", "10.5,oops"),
    "claims 9 × 8 rows": PROGRAMS["insight"].replace("J=7", "J=8"),
    "no valid vector": table("x,y,u,v", POINTS, VECTORS * np.nan),
    "1 may mean good or bad": table("", POINTS, VECTORS, ~BAD),
    "thousands": CLEAN.replace(",", ";").replace("14.0", "1,400"),
    "no thousands separators": table("", POINTS + 1000, VECTORS, separator=";").replace("\n1", "\n1 "),
    "different units": CLEAN.replace("y [mm]", "y [m]"),
    "no rows of numbers": "Dear reader,\nthis is a letter.",
}


@pytest.mark.parametrize("cause", REFUSED)
def test_refusals_name_the_file_and_the_cause(saved, cause):
    with pytest.raises(InputError, match=rf"a\.txt: .*{cause}"):
        read(saved(REFUSED[cause]))


def test_points_keep_their_order_and_repeats(saved):
    assert read_points(saved("name;Y;X\na;2,5;1\nb;0;3\nc;2,5;1"), 2).tolist() == [[1, 2.5], [3, 0], [1, 2.5]]
    assert read_points(saved("1 2 3"), 3).tolist() == [[1, 2, 3]]
    with pytest.raises(InputError, match="needs points in 3D"):
        read_points(saved("1 2"), 3)


def test_real_piv(data):
    davis = read(data / "piv/davis/B00001.txt")
    assert (len(davis.points), davis.units()["velocity"]) == (4096 - 2530, "m/s")
    assert davis.as_field().covers(davis.box @ np.random.default_rng(0).random((999, 2))).mean() < 0.6
    series = read(list((data / "piv/tsi_insight_soapfilm").iterdir()))
    assert (series.left_out["marked bad in the file"], series.about.time_range) == (1891, (0, 4))
    assert len(read(data / "piv/openpiv/PIVchallengeCaseAvelField.txt").points) >= 79 * 63 - 10
