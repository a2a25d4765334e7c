"""Small inputs for the report, and ways to read its page."""

import re
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree.ElementTree import TreeBuilder

from music21 import converter, metadata, stream

from music21_rnbert import read
from music21_rnbert.core.label import Author

MARKUP = "</title></script><img src=x onerror=\"document.title='hit'\">&amp;"
RIGHT = "m1 C: I\nm2 IV\nm3 V7\nm4 I"


def romantext(folder, body, analyst="Ann", time="4/4"):
    path = folder / f"analysis-{len(list(folder.iterdir()))}.rntxt"
    path.write_text(f"Analyst: {analyst}\nTime Signature: {time}\n{body}\n", encoding="utf-8")
    return read(path)


def as_draft(analysis):
    """As if a model had written it, and were 90% sure."""
    labels = [replace(each, author=Author.MODEL, confidence=0.9) for each in analysis]
    annotator = replace(analysis.annotator, automatic=True)
    return replace(analysis, labels=labels, annotator=annotator, source="")


def label_in(tab, row, bar):
    """In a browser, the label on a bar's first beat."""
    place = tab.locator("#tips > div", has=tab.get_by_text(f"{row}, m{bar} b1", exact=True))
    return tab.locator(f".label[aria-describedby='{place.get_attribute('id')}']").first


def tune(text, title=""):
    score = stream.Score([converter.parse(f"tinyNotation: {text}")])
    score.metadata = metadata.Metadata(title=title)
    return score


class _Reader(HTMLParser):
    def __init__(self):
        super().__init__()
        self.tree = TreeBuilder()

    def handle_starttag(self, tag, attrs):
        self.tree.start(tag, dict(attrs))
        if tag in ("meta", "link", "img", "input"):
            self.tree.end(tag)

    def handle_endtag(self, tag):
        self.tree.end(tag)

    def handle_data(self, data):
        self.tree.data(data)


def parse(html):
    """Without the second engraving, which only a phone shows."""
    html = re.sub("<template.*</template>", "", html, flags=re.DOTALL)
    reader = _Reader()
    reader.feed(html.strip().removeprefix("<!doctype html>").strip())
    return reader.tree.close()


def of_class(parent, name):
    return [each for each in parent.iter() if name in each.get("class", "").split()]


def text(element):
    return "".join(element.itertext())


def numerals(page):
    """The labels of each row by its name, without those repeated at the start of a system."""
    rows = {}
    for lane in of_class(page, "lane"):
        fresh = (each for each in of_class(lane, "label") if "held" not in each.get("class"))
        rows.setdefault(lane.get("aria-label"), []).extend(text(each[0]) for each in fresh)
    return rows


def tip(page, label):
    return page.find(f".//*[@id='{label.get('aria-describedby')}']")


def left(element):
    """In the units of the engraving, which is 24,000 wide."""
    return 240 * float(element.get("style").split("%")[0].removeprefix("left:"))
