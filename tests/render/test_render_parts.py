import math
import re
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from minitrees.core.text import percent, printable
from minitrees.render import svg
from minitrees.render.diagram import mermaid_label
from minitrees.render.layout import tidy
from minitrees.render.plot import Axis, Plot

any_text = st.text(st.characters(exclude_categories=()) | st.sampled_from("<>&\"'\\#; \n"))
finite = st.floats(allow_nan=False, allow_infinity=False)


@given(any_text)
def test_any_text_comes_back_from_an_xml_parser(text):
    element = ElementTree.fromstring(svg.tag("text", text, title=text).encode())
    assert (element.text or "") == element.get("title") == printable(text)
    assert not list(element)


@given(any_text.filter(bool))
def test_a_mermaid_label_holds_no_syntax_and_decodes_to_the_text(text):
    inside = mermaid_label(text)[1:-1]
    assert not set(re.sub(r"#\d+;", "", inside)) & set('"<>&#;`*$:|[]{}()%\\\n')
    assert re.sub(r"#(\d+);", lambda code: chr(int(code[1])), inside) == printable(text)


@given(any_text, st.integers(40, 300))
def test_wrapped_lines_fit_and_lose_only_spaces(text, width):
    lines = svg.wrapped(text, width, most=1000)
    assert all(svg.text_width(line) <= width + 0.01 for line in lines)
    assert "".join(lines).replace(" ", "") == printable(text).replace(" ", "")
    assert svg.text_width(svg.shortened(text, width)) <= width + 0.01


def test_cutting_a_list_leaves_no_half_numbers():
    numbers = [str(number) for number in range(1000, 1100)]
    for width in range(150, 300, 7):
        assert set(svg.shortened(", ".join(numbers), width).split(", ")) <= {*numbers, "…"}


@given(st.lists(st.tuples(st.integers(0, 99), st.integers(1, 200)), min_size=1, max_size=40))
def test_tidy_keeps_order_and_distance_and_centres_parents(nodes):
    parents = [choice % node if node else -1 for node, (choice, _) in enumerate(nodes)]
    breadths = [breadth for _, breadth in nodes]
    places = tidy(parents, breadths, gap=10)
    assert min(place - b / 2 for place, b in zip(places, breadths)) == pytest.approx(0, abs=1e-6)
    level = [0]
    while level:
        for left, right in zip(level, level[1:]):
            assert places[right] - places[left] >= (breadths[left] + breadths[right]) / 2 + 9.999
        families = [[n for n, p in enumerate(parents) if p == parent] for parent in level]
        for parent, children in zip(level, families):
            if children:
                middle = (places[children[0]] + places[children[-1]]) / 2
                assert places[parent] == pytest.approx(middle)
        level = [child for children in families for child in children]


@given(st.lists(finite, max_size=3))
def test_an_axis_copes_with_any_numbers(values):
    axis = Axis(values, 0, 300, margin=0.1)
    assert all(0 <= axis(value) <= 300 for value in values)
    assert 1 <= len(axis.ticks(40)) <= 9


def test_a_long_line_is_thinned_but_keeps_its_spike_and_its_gap():
    values = [0.0] * 50_000
    values[123], values[30_000] = 5.0, math.nan
    plot = Plot(400, 100, [0, 50_000], values)
    plot.line(range(50_000), values, "red")
    path = ElementTree.fromstring(plot.parts[-1]).get("d")
    assert len(path) < 8000 and path.count("M") == 2 and f",{plot.y(5):.1f}" in path


def test_percentages_claim_all_or_none_only_when_true():
    assert list(map(percent, [0, 0.001, 0.5, 0.999, 1])) == ["0%", "<1%", "50%", "99%", "100%"]
