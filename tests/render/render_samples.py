"""Models, awkward text and readers of our output, shared by the tests of pictures and reports."""

import random
from html.parser import HTMLParser
from xml.etree import ElementTree

import minitrees as mt

SVG = "{http://www.w3.org/2000/svg}"
# Each is short enough to stay on one line of a picture.
AWKWARD = [
    "a\"b'c",
    "back\\N\\",
    "<b>&amp;",
    "</script>",
    "]]>--><!--",
    "a\nb\x1b[0m",
    "\ud800\x00\uffff",
    "#35; %% end",
    "`*x*_y_`",
    "$$x$$|{}[]",
    "fa:fa-car",
    "都市 שלום 🌲",
]


def awkward_data(text):
    """A table whose column name, one category and one label are all this text."""
    return {text: [text, "other", "third"] * 8}, [text, "plain", "last"] * 8


def awkward_series(text):
    series = [{text: [0.0, float(high), 0.0]} for high in (1, 9) * 6]
    return series, [text, "plain"] * 6


def many_categories(categories=1000, classes=50):
    codes = list(range(categories)) * 3
    name = "a very long name of a column that somebody typed into a survey form, question 12b"
    return {name: [f"都市 {code}" for code in codes]}, [f"kind {code % classes}" for code in codes]


def deep_tree(depth):
    """Alternating labels, of which each split can only peel off one."""
    X, y = [[x] for x in range(depth + 1)], [x % 2 for x in range(depth + 1)]
    return mt.TreeClassifier(prune=False, max_bins=None).fit(X, y), X, y


def spikes():
    """Series of unequal length with gaps. Half of them have a spike."""
    rng = random.Random(0)
    X = [{"x": [rng.random() for _ in range(rng.randint(20, 30))]} for _ in range(16)]
    for number, series in enumerate(X):
        series["x"][3] = None
        series["x"][10] += 9 * (number % 2)
    return X, ["calm", "spike"] * 8


def svg_texts(picture):
    return [element.text or "" for element in ElementTree.fromstring(picture).iter(SVG + "text")]


class Page(HTMLParser):
    """The words of a page, and the names of its elements and attributes."""

    def __init__(self, path):
        super().__init__()
        self.elements, self.attributes, self.pieces = [], set(), []
        self.feed(path.read_text(encoding="utf-8"))
        self.text = "".join(self.pieces)

    def handle_starttag(self, tag, attributes):
        self.elements.append(tag)
        self.attributes.update(name for name, _ in attributes)
        self.pieces.append("|" * (tag in ("td", "th")))

    def handle_data(self, data):
        if self.lasttag not in ("script", "style"):
            self.pieces.append(data)
