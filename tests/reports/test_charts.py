import pytest

from grader.reports.charts import BOTTOM, LEFT, RIGHT, TOP, Axis, lay_out
from grader.results import Chart, Series


def test_a_rising_line_goes_up_and_to_the_right():
    (trace,) = lay_out(Chart("", "", "", (Series("", (0, 1), (0, 1)),))).traces
    (x0, y0), (x1, y1) = trace.points

    assert LEFT < x0 < x1 < RIGHT
    assert TOP < y1 < y0 < BOTTOM


@pytest.mark.parametrize(
    ("log", "value", "place"), [(False, 0, 100), (False, 1, 150), (True, 1, 100), (True, 1000, 250)]
)
def test_an_axis_places_a_value(log, value, place):
    assert Axis(low=0, high=4, log=log, start=100, end=300).place(value) == place
