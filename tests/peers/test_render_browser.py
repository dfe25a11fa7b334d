"""Reports and pictures in headless Chromium."""

import shutil
import sys
from pathlib import Path

import pytest

import minitrees as mt

sys.path.insert(0, str(Path(__file__).parent.parent / "render"))
from render_samples import awkward_data, many_categories, spikes  # noqa: E402

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
HOSTILE = '</title></svg></script><img src=x onerror="console.error(1)">'
IRIS = mt.load_dataset("iris")
KINDS = {
    "tree": (mt.TreeClassifier(), IRIS),
    "forest": (mt.ForestClassifier(n_estimators=10), IRIS),
    "rules": (mt.RulesetClassifier(), mt.load_dataset("wine")),
    "numbers": (mt.ForestRegressor(n_estimators=3), mt.load_dataset("diabetes")),
    "series": (mt.GrammarTreeClassifier(), mt.load_dataset("basicmotions")),
    "series forest": (mt.GrammarForestClassifier(n_estimators=3), spikes()),
    "gp": (mt.GPClassifier(), ({"x": [1, 2, 3, 4, 5, 6]}, list("aaabbb"))),
    "branches": (mt.ID3Classifier(), many_categories()),
    "subsets": (mt.TreeClassifier(), many_categories()),
    "hostile": (mt.ForestClassifier(n_estimators=3), awkward_data(HOSTILE)),
}
# Text that sticks out of its picture or its box, or that lies on other text, by over 2 pixels.
MISPLACED_TEXT = """() => [...document.querySelectorAll("svg")].flatMap((svg) => {
  const texts = [...svg.querySelectorAll("text")]
    .map((text) => [text, text.getBoundingClientRect()]).filter(([, box]) => box.width);
  const beside = (a, b) => a.left < b.left - 2 || a.right > b.right + 2;
  const outside = (a, b) => beside(a, b) || a.top < b.top - 2 || a.bottom > b.bottom + 2;
  const overlap = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 2
    && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 2;
  return texts.filter(([text, box]) => {
    const frame = text.parentNode.querySelector(":scope > title + rect");
    return outside(box, svg.getBoundingClientRect())
      || (frame && beside(box, frame.getBoundingClientRect()))
      || texts.some(([other, its]) => other !== text && overlap(box, its));
  }).map(([text]) => text.textContent);
})"""
SPILL = "document.documentElement.scrollWidth - document.documentElement.clientWidth"


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium") or pytest.skip("needs chromium on the PATH")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a kind of report. The test fails if the page complains or asks for anything."""
    path, trouble = tmp_path / "report.html", []

    def open_report(kind, **options):
        model, train = KINDS[kind]
        mt.report(model.fit(*train), path, train=train)
        page = browser.new_page(**options)
        page.on("console", trouble.append)
        page.on("pageerror", trouble.append)
        page.on("request", lambda request: request.url == path.as_uri() or trouble.append(request))
        page.goto(path.as_uri())
        return page

    yield open_report
    for context in browser.contexts:
        context.close()
    assert trouble == []


@pytest.mark.parametrize("kind", KINDS)
def test_nothing_is_clipped_requested_or_wrong(visit, kind):
    page = visit(kind)
    assert page.locator("figure svg").count() and not page.locator("img").count()
    assert page.evaluate(MISPLACED_TEXT) == []
    page.set_viewport_size({"width": 380, "height": 700})  # a telephone
    assert page.evaluate(SPILL) == 0
    page.set_viewport_size({"width": 700, "height": 1000})  # a sheet of paper
    page.emulate_media(media="print")
    assert page.evaluate(SPILL) == 0


def test_the_check_for_misplaced_text_can_fail(visit):
    page = visit("tree")
    page.add_style_tag(content="svg text { font-size: 20px }")
    assert page.evaluate(MISPLACED_TEXT)


def test_the_graph_zooms_pans_and_fits(visit):
    page = visit("forest")
    graph = page.locator(".view > svg")

    def view():
        return [float(number) for number in graph.get_attribute("viewBox").split()]

    whole = view()
    page.get_by_role("button", name="Zoom in").click()
    zoomed = view()
    assert zoomed[2] == pytest.approx(whole[2] / 1.5, rel=1e-4)
    graph.hover()
    box = graph.bounding_box()
    middle = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    node = page.locator(".view .node").first
    before = node.bounding_box()["x"]
    page.mouse.down()
    page.mouse.move(middle[0] + 60, middle[1], steps=3)
    page.mouse.up()
    page.mouse.move(*middle)
    assert node.bounding_box()["x"] == pytest.approx(before + 60, abs=1.5)
    page.keyboard.down("Control")
    page.mouse.wheel(0, -200)
    page.wait_for_function(
        "w => document.querySelector('.view svg').viewBox.baseVal.width < w", arg=zoomed[2] - 1
    )
    page.keyboard.up("Control")
    page.get_by_role("button", name="Zoom out").click()
    page.get_by_role("button", name="Fit").click()
    assert view() == whole


def test_the_graph_takes_the_colours_of_a_metric(visit):
    page = visit("forest")
    fills = "nodes => nodes.map(node => node.querySelector('rect').getAttribute('fill'))"
    by_community = page.locator(".view .node").evaluate_all(fills)
    page.get_by_label("Colour by").select_option("betweenness")
    wanted = [
        node.get_attribute("data-fill-betweenness") for node in page.locator(".view .node").all()
    ]
    assert page.locator(".view .node").evaluate_all(fills) == wanted != by_community
    assert page.locator(".view .legend:visible").get_attribute("data-color") == "betweenness"


def test_without_scripts_only_the_controls_are_gone(visit):
    with_scripts, without = visit("forest"), visit("forest", java_script_enabled=False)
    assert without.locator(".view .node").first.is_visible()
    controls = with_scripts.locator(".controls").inner_text()
    assert "Zoom in" in controls
    words = with_scripts.inner_text("main").replace(controls, "").split()
    assert without.inner_text("main").split() == words


def test_a_folded_box_opens_without_scripts(visit):
    page = visit("numbers", java_script_enabled=False)
    link = page.locator("figure svg a").first
    branch = page.locator(link.get_attribute("href"))
    assert not branch.is_visible()
    link.locator("rect").first.click(position={"x": 4, "y": 10})
    assert branch.locator(".node").first.is_visible()


@pytest.mark.parametrize("kind", ["rules", "subsets", "series"])
def test_rules_fit_a_phone(visit, kind):
    box = visit(kind, viewport={"width": 375, "height": 700}).locator(".stacks").bounding_box()
    assert box["x"] + box["width"] <= 375
