"""What holds for any table, and for any bytes."""

import pandas as pd
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import comimp_nb as ci
from comimp_nb.tables import write

quick = settings(
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=100,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)

NUMBERS = {
    "float64": st.floats(allow_infinity=False),
    "int64": st.integers(-(2**62), 2**62) | st.integers(0, 9),
}
AWKWARD = st.text("ab=-+@'\" ,;\t\n#é", min_size=1, max_size=6).filter(str.strip) | st.sampled_from(
    ["NA", "None"]
)


@st.composite
def frames(draw, words):
    """A column of keys, then numbers and words."""
    rows = draw(st.integers(1, 8))
    columns = {"key": [f"k{row}" for row in range(rows)]}
    kinds = {**NUMBERS, "str": words}
    for place, kind in enumerate(draw(st.lists(st.sampled_from(list(kinds)), max_size=4))):
        values = draw(st.lists(kinds[kind], min_size=rows, max_size=rows))
        columns[f"c{place}"] = pd.Series(values, dtype=kind)
    return pd.DataFrame(columns)


@quick
@given(frame=frames(AWKWARD))
def test_read_gives_back_what_write_wrote(frame, tmp_path):
    write(frame, tmp_path / "t.csv")
    pd.testing.assert_frame_equal(ci.read(tmp_path / "t.csv"), frame, check_exact=True)


@quick
@given(
    frame=frames(st.sampled_from(["mild", "very severe", "a, b", "é;"])),
    separator=st.sampled_from(",;\t|"),
    line_end=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_the_way_of_saving_does_not_matter(frame, separator, line_end, encoding, loaded):
    frame["dose"] = 0.25
    text = frame.to_csv(index=False, sep=separator, lineterminator=line_end)
    pd.testing.assert_frame_equal(loaded(text.encode(encoding)).frame, frame, check_exact=True)


@quick
@given(content=st.text('a1,.;"\n\r\t -', max_size=40) | st.binary(max_size=40))
def test_any_content_gives_a_table_or_a_reasoned_refusal(content, loaded):
    try:
        frame = loaded(content).frame
    except ci.ComImpError as error:
        assert "could not be read" not in str(error) or isinstance(content, bytes)
    else:
        assert len(frame) > 0
        assert frame.columns.is_unique
