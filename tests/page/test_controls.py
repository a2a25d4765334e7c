"""The page in Chromium, worked by mouse and keyboard."""

import pytest

from music21_rnbert.pipeline.report import Report
from tests.browser import WIDTHS, in_window
from tests.pages import label_in


def focused(tab):
    """Whose label has the focus, and where."""
    tip = tab.locator(":focus").get_attribute("aria-describedby")
    return tab.locator(f"[id='{tip}'] small").first.text_content()


def settle(tab):
    """Scrolling and resizing are reported with the next frame."""
    tab.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")


def is_uncovered(bar):
    top = bar.page.locator("#top-bar").bounding_box()
    music = bar.locator("xpath=ancestor::section").bounding_box()
    return in_window(bar) and music["y"] >= top["y"] + top["height"]


@pytest.mark.parametrize("width", WIDTHS)
def test_the_box_stays_inside_the_window_at_its_edges(visit, three_rows, width):
    tab = visit(three_rows, width, 500)
    labels = tab.locator(".system").nth(2).locator(".lane").last.locator(".label")
    for label, edge in ((labels.first, "end"), (labels.last, "end"), (labels.last, "center")):
        label.evaluate("(each, block) => each.closest('.lanes').scrollIntoView({block})", edge)
        place = label.bounding_box()
        tab.mouse.move(place["x"] + (3 if edge == "end" else 5), place["y"] + 3)
        box = tab.locator("#box")
        assert in_window(box)
        shown = box.bounding_box()
        assert (
            shown["y"] + shown["height"] <= place["y"] or shown["y"] >= place["y"] + place["height"]
        )


def test_one_box_is_open_at_most_and_escape_closes_it(visit, three_rows):
    tab = visit(three_rows)
    boxes = tab.locator(".tip:visible")
    assert boxes.count() == 0
    label_in(tab, "Ann", 2).hover()
    assert boxes.count() == 1
    tab.keyboard.press("Escape")
    label_in(tab, "Ann", 2).hover(position={"x": 3, "y": 3})
    assert boxes.count() == 0
    label_in(tab, "Ann", 1).click()
    label_in(tab, "Model", 3).hover()
    assert [text.splitlines()[0] for text in boxes.all_inner_texts()] == ["Model, m3 b1"]
    tab.keyboard.press("ArrowRight")
    tab.keyboard.press("ArrowDown")
    assert [text.splitlines()[0] for text in boxes.all_inner_texts()] == ["Ben, m2 b1"]
    tab.keyboard.press("Escape")
    assert (boxes.count(), focused(tab)) == (0, "Ben, m2 b1")


def test_a_tap_opens_the_box_and_one_elsewhere_closes_it(visit, three_rows):
    tab = visit(three_rows, 390, has_touch=True, is_mobile=True)
    label_in(tab, "Model", 1).tap()
    assert in_window(tab.locator("#box"))
    tab.locator("h1").tap()
    assert tab.is_hidden("#box")


def test_no_line_of_the_box_repeats(visit, three_rows):
    tab = visit(three_rows)
    lines = tab.locator("#box p")
    label_in(tab, "Model", 3).hover()
    assert lines.all_text_contents() == [
        "C:I90%",
        "or C:I64%",
        "or C:vi74%",
        "≠ C:I6Ben (inversion)",
    ]
    label_in(tab, "Model", 12).hover()
    assert lines.all_text_contents()[3:] == ["≠ C:VAnn, Ben (quality)"]


@pytest.mark.parametrize("width", WIDTHS)
def test_a_bar_link_brings_the_bar_the_focus_and_the_address(visit, three_rows, width):
    tab = visit(three_rows, width, 600)
    tab.locator(".doubts a").first.press("Enter")
    assert (tab.url, focused(tab)) == (f"{three_rows.as_uri()}#m20", "Model, m20 b3")
    assert is_uncovered(tab.locator("#m20"))
    assert in_window(tab.locator("#box"))

    tab.click("#ruler a[href='#m34']")
    assert (tab.url, focused(tab)) == (f"{three_rows.as_uri()}#m34", "Ann, m34 b1")
    assert is_uncovered(tab.locator("#m34"))

    tab.go_back()
    tab.wait_for_selector("#m20.found")
    settle(tab)
    assert is_uncovered(tab.locator("#m20"))

    other = visit(f"{three_rows.as_uri()}#m15", width, 600)
    settle(other)
    assert is_uncovered(other.locator("#m15.found"))


def test_turning_a_phone_keeps_the_place(visit, three_rows):
    tab = visit(three_rows, 390, 800)
    tab.click("#ruler a[href='#m24']")
    settle(tab)
    systems = tab.locator(".system").count()
    tab.set_viewport_size({"width": 800, "height": 390})
    settle(tab)
    assert tab.locator(".system").count() < systems
    assert in_window(tab.locator("#m24.found"))


def test_links_work_in_a_notebooks_frame(visit, three_rows, tmp_path):
    notebook = tmp_path / "notebook.html"
    notebook.write_text(Report("", three_rows.read_text("utf-8"))._repr_html_(), "utf-8")
    tab = visit(notebook)
    frame = tab.frame_locator("iframe")
    frame.locator(".doubts a").last.click()
    assert in_window(frame.locator("#m37.found"))
    assert tab.url == notebook.as_uri()


@pytest.mark.parametrize("width", WIDTHS)
def test_stepping_through_the_disagreements(visit, three_rows, width):
    tab = visit(three_rows, width, 600)
    assert tab.inner_text("#count") == "4 disagreements"
    stops = []
    for _ in range(5):
        tab.click("#next")
        stops.append(focused(tab))
        assert is_uncovered(tab.locator(".found"))
        assert in_window(tab.locator("#box"))
    assert stops == ["Ben, m3 b1", "Model, m12 b1", "Model, m20 b3", "Ben, m31 b1", "Ben, m3 b1"]
    tab.keyboard.press("p")
    assert (focused(tab), tab.inner_text("#count")) == ("Ben, m31 b1", "Disagreement 4 of 4")


def test_the_analysts_can_be_compared_without_the_model(visit, three_rows):
    tab = visit(three_rows)
    shaded = tab.locator(".lane[aria-label=Ann] .disputed:visible")
    assert shaded.count() == 0  # the model sides with her
    tab.get_by_label("with the model").uncheck()
    assert (shaded.count(), tab.inner_text("#count")) == (2, "2 disagreements")
    assert tab.locator(".lane[aria-label=Model]:visible").count() == 0
    for key in ("n", "n", "ArrowDown", "ArrowDown"):
        tab.keyboard.press(key)
    assert focused(tab) == "Ben, m31 b1"
    assert "Ann" in tab.inner_text("#box")
    assert "Model" not in tab.inner_text("#box")


def test_the_controls_and_the_page_agree_after_back(visit, three_rows, tmp_path):
    tab = visit(three_rows)
    assert tab.locator(".outside").count() == 20  # the D of each tonic bar
    tab.select_option("#tones", "none")
    tab.uncheck("#with-model")
    (tmp_path / "elsewhere.html").write_text("<p>Elsewhere")
    tab.goto((tmp_path / "elsewhere.html").as_uri())
    tab.go_back()
    settle(tab)
    assert (tab.input_value("#tones"), tab.locator(".outside").count()) == ("none", 0)
    assert (tab.is_checked("#with-model"), tab.inner_text("#count")) == (False, "2 disagreements")
