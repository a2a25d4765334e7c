"""What the page shows in Chromium."""

import re

import pytest
from music21 import key, roman, stream

from music21_rnbert import RnbertWarning, report
from tests.browser import WIDTHS, in_window
from tests.pages import MARKUP, RIGHT, label_in, romantext, tune
from tests.scores import part_of

OVERPRINTED = """(texts) => texts.filter((text, i) => {
  const [one, next] = [text, texts[i + 1] ?? text].map((each) => each.getBoundingClientRect());
  return next.left > one.left && Math.abs(next.top - one.top) < 5 && next.left < one.right - 0.5;
}).map((text) => text.textContent)"""
WIDE_FONT = ":root { --serif: 'DejaVu Serif', Georgia, Verdana }"


@pytest.fixture
def show(visit, tmp_path):
    def show(*inputs):
        return visit(report(*inputs, model=None).write(tmp_path / "page.html"))

    return show


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    """Long numerals on every quaver, and markup wherever a file has text."""
    folder = tmp_path_factory.mktemp("crowded")
    score = tune("2/4 " + "c8 e g e " * 8, MARKUP)
    score.recurse().notes[-4].lyric = MARKUP
    beats = " ".join(f"b{1 + step / 2} V65/IV" for step in range(4))
    body = "\n".join(f"m{bar} {beats}" for bar in range(1, 9)).replace("b1.0", "C:", 1)
    return report(score, romantext(folder, body, MARKUP, "2/4"), model=None).write(
        folder / "p.html"
    )


def style(element, name):
    return element.evaluate("(each, name) => getComputedStyle(each)[name]", name)


def test_nothing_is_fetched_and_markup_does_nothing(visit, crowded):
    tab = visit(crowded)
    tab.locator(".label").first.hover()
    assert tab.is_visible("#box")
    assert MARKUP in tab.inner_text(".credits")
    assert tab.title() == MARKUP
    assert tab.evaluate("performance.getEntriesByType('resource').length") == 0


@pytest.mark.parametrize("width", WIDTHS)
def test_the_page_fits_the_window_and_can_be_read(visit, crowded, width):
    tab = visit(crowded, width)
    assert tab.evaluate("document.documentElement.scrollWidth") == width
    assert tab.locator("main .text").count() == 32
    assert tab.locator("main .text[style]").count() == 0  # none is squeezed
    assert tab.locator("main .text").evaluate_all(OVERPRINTED) == []
    numeral, figure = (style(tab.locator(each).first, "fontSize") for each in (".text", ".stack"))
    assert float(numeral.removesuffix("px")) >= 13
    assert float(figure.removesuffix("px")) >= (11 if width == 390 else 9)
    staff_space = tab.locator(".system > svg").first.evaluate("(svg) => 180 * svg.getCTM().a")
    assert staff_space > 5.5


def test_a_phone_gives_the_room_of_a_few_parts_names_to_the_music(visit, tmp_path):
    score = stream.Score([tune("4/4 c2 e2").parts[0] for _ in range(2)])
    for part, name in zip(score.parts, ("Soprano", "Alto"), strict=True):
        part.partName = name
    path = report(score, romantext(tmp_path, "m1 C: I"), model=None).write(tmp_path / "page.html")
    named = ["Soprano" in visit(path, width).text_content("main") for width in WIDTHS]
    assert named == [False, True, True]


def test_lyrics_do_not_overprint_in_a_font_wider_than_times(show, tmp_path):
    score = tune("4/4 " + "c16 e g e c e g e " * 8)
    words = ["die", "Sehnsucht", "Schmerz", "Augenzelt", "und", "Herz", "erhellt", "ganz"] * 8
    for each, word in zip(score.recurse().notes, words, strict=True):
        each.lyric = word
    tab = show(score, romantext(tmp_path, "m1 C: I"))
    tab.add_style_tag(content=WIDE_FONT)
    assert tab.locator("svg text", has_text="Sehnsucht").count() == 8
    assert tab.locator("svg text").evaluate_all(OVERPRINTED) == []


def test_a_pivot_agrees_with_either_of_its_readings(show, tmp_path):
    pivot = romantext(tmp_path, "m1 C: I\nm2 IV F: I\nm3 C: V7\nm4 I")
    in_f = romantext(tmp_path, "m1 C: I\nm2 F: I\nm3 C: V7\nm4 I", "Cy")
    tab = show(part_of(), pivot, romantext(tmp_path, RIGHT, "Ben"), in_f)
    label_in(tab, "Ann", 2).hover()
    assert tab.locator("#box p > :first-child").all_inner_texts() == ["F:I", "= C:IV"]
    assert tab.locator("main .disputed").count() == 0


def test_the_page_says_that_bars_were_moved(show, awkward):
    with pytest.warns(RnbertWarning, match="moved bar"):
        tab = show(awkward / "pickup-numbered-1.musicxml", awkward / "pickup-numbered-1.rntxt")
    assert re.search(r"To fit the score, moved bars 0-\d to bars 1-\d", tab.inner_text(".cautions"))
    assert str(awkward) not in tab.content()


@pytest.mark.parametrize("where", ["file", "score", "another score"])
def test_an_unreadable_label_is_shown_as_typed(show, tmp_path, where):
    if where == "file":
        (tmp_path / "slip.rntxt").write_text(RIGHT.replace("V7", "V6-5"))
        inputs = [part_of(), tmp_path / "slip.rntxt"]
    else:
        score = part_of()
        for bar, figure in enumerate(["I", "IV", "V6-5", "I"], 1):
            score.measure(bar).insert(0, roman.RomanNumeral(figure, key.Key("C")))
        inputs = [score] if where == "score" else [part_of(), score]
    with pytest.warns(RnbertWarning, match="V6-5 is (kept|shown) as typed"):
        tab = show(*inputs)
    assert tab.locator(".label").all_inner_texts() == ["C:I", "IV", "V6-5", "I"]
    assert tab.locator("main mark").all_inner_texts() == ["V6-5"]
    tab.click(".cautions a")
    assert tab.url.endswith("#m3")
    assert "not understood" in tab.inner_text("#box")


def test_a_caution_stands_at_the_top(visit, three_rows):
    caution = visit(three_rows, 390).locator(".cautions")
    assert caution.inner_text() == "Model: this piece is hardly tonal"
    assert in_window(caution)


def test_a_persons_label_in_the_models_row_stands_out_and_has_no_percentage(visit, three_rows):
    tab = visit(three_rows)
    looks = []
    for bar in (8, 10):
        label = label_in(tab, "Model", bar)
        label.hover()
        line = style(label.locator(".text"), "textDecorationLine")
        looks.append((line, "%" in tab.inner_text("#box")))
    assert looks == [("underline", False), ("none", True)]
    assert tab.locator("main .persons").count() == 1


def test_a_pedal_runs_under_its_labels(visit, three_rows):
    tab = visit(three_rows)
    assert set(tab.locator(".pedal").all_inner_texts()) == {"C pedal"}
    pedals = tab.locator(".pedal")
    start, end = pedals.first.bounding_box(), pedals.last.bounding_box()
    first, last = (label_in(tab, "Model", bar).bounding_box() for bar in (5, 6))
    assert start["x"] == pytest.approx(first["x"], abs=1)
    assert end["x"] + end["width"] == pytest.approx(last["x"] + last["width"], abs=1)


def test_the_doubt_list_shows_the_labels_that_the_legend_speaks_of(visit, three_rows):
    """Bar 20 has a mean of 60%, and 49.7% must not be shown as 50%."""
    assert visit(three_rows).locator(".doubts a").all_inner_texts() == ["m20 30%", "m37 49%"]


def test_a_system_taller_than_the_paper_is_printed_on_one_page(show, tmp_path):
    score = stream.Score([tune("4/4 c2 e2").parts[0] for _ in range(24)])
    tab = show(score, romantext(tmp_path, "m1 C: I"))
    # One page for the heading, and one for the system.
    assert len(re.findall(rb"/Type /Page\b", tab.pdf())) == 2
