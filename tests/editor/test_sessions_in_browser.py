"""Editing sessions in Chromium, judged by the file that they leave."""

import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest
from music21 import converter

import music21_rnbert
from tests.browser import WIDTHS, in_window
from tests.editing import click, keys, label, persons, ready, settle

expect = pytest.importorskip("playwright.sync_api", reason="needs the `test` extra").expect
expect.set_options(timeout=10_000)


@contextmanager
def command(score):
    """`rnbert edit` as a process of its own, and the address that it prints."""
    program = "from music21_rnbert.cli.main import main; main()"
    arguments = [sys.executable, "-c", program, "edit", score, "--no-browser"]
    with subprocess.Popen(
        arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            assert "song.rntxt" in process.stdout.readline()
            yield process, process.stdout.readline().strip()
        finally:
            process.kill()


def test_from_draft_to_signature_by_keyboard_alone(serve, visit, saved):
    tab = ready(visit(serve()))
    keys(tab, "Enter", "'V8'")
    expect(tab.locator("#preview")).to_contain_text("'V8' is not a Roman numeral")
    keys(tab, "Enter")
    expect(tab.locator("#answer")).to_have_value("V8")
    keys(tab, "Control+a", "'bIII'")
    expect(tab.locator("#preview")).to_contain_text("E♭ G B♭")
    expect(tab.locator("#warning")).to_contain_text("try IV")
    keys(tab, "ArrowDown", "Enter")
    assert persons(saved) == ["m1 b1 C: I", "m2 b1 C: IV"]

    keys(tab, ".", ".", "'ii6'", "Enter", "]", "j", "'5'", "Enter")
    keys(tab, "Shift+ArrowRight", "Shift+ArrowRight", "k", "'G'", "Enter")
    keys(tab, "'ii'", "Enter", "p")
    keys(tab, "j", "'7'", "Enter", "m", "'iac'", "Enter", "n", "'<b>brief</b>'", "Enter")
    expect(tab.locator(".remarks")).to_have_text("<b>brief</b>")
    before = saved.read_text()
    keys(tab, "Delete")
    assert music21_rnbert.read(saved).at(7).figure == "V7"
    keys(tab, "Control+z", "Control+Shift+z", "Control+z")
    assert saved.read_text() == before

    keys(tab, "j", "'8'", "Enter", "'C: V7'", "Enter", "Home", *["Shift+Enter"] * 12)
    expect(tab.get_by_role("button", name="Sign it")).to_be_visible()
    keys(tab, "s", "'Clara'", "Enter")
    analysis = music21_rnbert.read(saved)
    assert persons(analysis)[1:9] == [
        *("m2 b1 C: IV", "m2 b4 C: ii6", "m3 b1 C: V7", "m4 b1 C: I"),
        *("m5 b1 G: ii", "m6 b1 G: V7", "m7 b1 G: I", "m8 b1 C: V7"),
    ]
    assert (str(analysis.at(5).pivot.key), analysis.at(7).cadence) == ("C", "IAC")
    assert (analysis.annotator.name, analysis.metadata["Note at m7"]) == ("Clara", "<b>brief</b>")


def test_a_session_by_mouse(serve, visit, saved, tmp_path):
    tab = ready(visit(serve()))
    label(tab, 2).click()
    offered = settle(tab).locator("#choices button").first
    reading = offered.get_attribute("title").partition(" (")[0]
    offered.click()
    expect(label(tab, 2)).to_contain_class("persons")
    expect(label(tab, 2)).to_contain_class("changed")
    assert persons(saved) == [f"m2 b1 {reading}"]
    click(tab, "Undo")

    bar = label(tab, 3).bounding_box()
    beat = [bar["x"] + 8 + bar["width"] * index / 4 for index in range(4)]
    tab.mouse.click(beat[2], bar["y"] - 50)
    click(settle(tab), "Add chord").locator("#answer").fill("V9")
    click(tab, "OK")
    assert persons(saved) == ["m3 b3 C: V9"]
    label(tab, 3, 3).locator(".grip").hover()
    tab.mouse.down()
    tab.mouse.move(beat[1], bar["y"] + 10, steps=3)
    tab.mouse.up()
    expect(label(tab, 3, 2)).to_be_visible()
    assert persons(saved) == ["m3 b1 C: V7", "m3 b2 C: V9"]
    click(tab, "Delete")

    label(tab, 4).click()
    click(click(tab, "Cadence"), "IAC")
    label(tab, 1).click()
    label(tab, 2).click(modifiers=["Shift"])
    click(tab, "Accept")
    assert persons(saved) == ["m1 b1 C: I", "m2 b1 C: IV", "m3 b1 C: V7", "m4 b1 C: I"]
    with tab.expect_download() as download:
        click(click(tab, "Export"), "DCML table")
    download.value.save_as(table := tmp_path / download.value.suggested_filename)
    assert music21_rnbert.read(table).at(4).cadence == "IAC"


def test_a_click_elsewhere_keeps_a_note_but_not_a_figure(serve, visit, saved):
    tab = keys(ready(visit(serve())), "n", "'opening'")
    label(tab, 4).click()
    keys(tab, "'vi'")
    label(tab, 1).click()
    settle(tab)
    assert music21_rnbert.read(saved).metadata["Note at m1"] == "opening"
    assert persons(saved) == []


def test_going_to_findings_and_disagreements(serve, visit, tmp_path):
    bars = "m1 C: I\nm2 IV\nm3 V7\nm4 {}\nm5 vi\nm6 V7/V\nm7 V\nm8 V7\nm9 I\nm10 {}\nm11 V7\nm12 I"
    mine, other = tmp_path / "mine.rntxt", tmp_path / "other.rntxt"
    mine.write_text("Analyst: Clara\n" + bars.format("I", "iii"))
    other.write_text(theirs := "Analyst: Robert\n" + bars.format("vi65", "IV"))
    tab = ready(visit(serve(mine, other)))
    expect(keys(tab, "o").locator("#about")).to_contain_text("Bar 4")
    expect(tab.locator("#choices")).to_contain_text("Robert")
    expect(keys(tab, "w").locator("#advice")).to_contain_text("iii in C major is E G B")
    expect(label(tab, 10)).to_contain_class("flagged")
    keys(tab, "t")
    expect(tab.locator("#findings")).to_have_text("0")
    analysis = music21_rnbert.read(mine)
    assert (analysis.annotator.name, analysis.at(10).figure, len(analysis)) == ("Clara", "IV", 12)
    assert other.read_text() == theirs


def test_a_killed_server_loses_nothing(song, visit, saved):
    with command(song) as (process, address):
        tab = keys(ready(visit(address)), "'vi6'", "Enter", "m", "'DC'", "Enter")
        process.kill()
        expect(tab.locator("#problem")).to_contain_text("saved in song.rntxt")
    assert persons(saved) == ["m1 b1 C: vi6"]
    with command(song) as (process, address):
        tab = ready(visit(address))
        expect(label(tab, 1)).to_contain_class("persons")
        expect(tab.locator(".cadence").first).to_have_text("DC")
        keys(tab, "Enter")
        process.send_signal(signal.SIGINT)
        assert (process.communicate(timeout=20)[1], process.returncode) == ("", 0)
    assert persons(saved) == ["m1 b1 C: vi6", "m2 b1 C: IV"]


def test_a_second_tab_follows_the_first(serve, visit, saved):
    address = serve()
    first, second = ready(visit(address)), ready(visit(address))
    keys(first, "'vi6'", "Enter").close()
    expect(label(second, 1)).to_contain_class("persons")
    keys(second, "ArrowRight", "'ii6'", "Enter")
    assert persons(saved) == ["m1 b1 C: vi6", "m2 b1 C: ii6"]


def test_a_file_changed_on_disk_is_not_overwritten(serve, visit, saved):
    tab = ready(visit(serve()))
    saved.write_text(broken := saved.read_text().replace("m2 IV", "m2 ii8"))
    expect(tab.locator("#problem")).to_contain_text("'ii8' is not a Roman numeral")
    keys(tab, "Enter")
    assert saved.read_text() == broken
    saved.write_text(broken.replace("ii8", "ii6"))
    expect(label(tab, 2)).to_contain_class("persons")
    expect(tab.locator("#problem")).to_be_hidden()
    keys(tab, "Enter")
    assert persons(saved) == ["m1 b1 C: I", "m2 b1 C: ii6"]


def test_listening(serve, visit):
    tab = ready(visit(serve()))
    tab.evaluate(
        """() => {
            window.struck = [];
            OscillatorNode.prototype.start = new Proxy(OscillatorNode.prototype.start, {
                apply(start, tone, [time]) {
                    const pitch = 69 + 12 * Math.log2(tone.frequency.value / 440);
                    struck.push([Math.round(pitch), time]);
                    start.call(tone, time);
                },
            });
        }"""
    )
    keys(tab, "ArrowRight", "h")
    assert [pitch % 12 for pitch, _ in tab.evaluate("struck.splice(0)")] == [5, 9, 0, 5]
    tab.locator("#tempo").fill("200")
    click(tab, "Bar")
    tab.wait_for_function("() => struck.length === 16")
    pitches, times = zip(*tab.evaluate("struck"), strict=True)
    assert set(pitches) == {53, 57, 60, 65}
    assert max(times) - min(times) == pytest.approx(0.75, abs=0.01)
    expect(tab.locator(".cursor")).to_have_count(0)
    expect(click(tab, "▶ Play").locator(".cursor")).to_be_visible()
    expect(click(tab, "■ Stop").locator(".cursor")).to_have_count(0)


@pytest.mark.parametrize("width", WIDTHS)
def test_all_stays_inside_the_window(serve, visit, width):
    tab = ready(visit(serve(), width=width, height=640))
    for bar in (12, 1, 6):
        keys(tab, "j", f"'{bar}'", "Enter", "'bIII'")
        expect(tab.locator("#warning")).not_to_be_empty()
        assert in_window(tab.locator("#prompt"))
        keys(tab, "Escape")
        assert in_window(label(tab, bar))
    assert all(map(in_window, tab.locator("header button:visible, #tools button").all()))
    assert in_window(keys(tab, "?").locator("#help"))
    assert tab.evaluate("document.documentElement.scrollWidth") == width


def test_midi_opens_as_a_piano_roll(song, serve, visit, saved):
    midi = converter.parse(song).write("midi", song.with_suffix(".mid"))
    tab = keys(ready(visit(serve(score=midi))), "ArrowRight", ".", "'ii6'", "Enter")
    assert tab.locator(".system rect").count() > 4 * 4 * 12
    assert persons(saved) == ["m2 b2 C: ii6"]


def test_a_long_score_is_usable_while_the_rest_is_engraved(serve, visit, tmp_path):
    long = tmp_path / "long.krn"
    bars = "".join(f"={bar}\n1C 1e 1g\n={bar + 1}\n1G 1d 1b\n" for bar in range(1, 60, 2))
    long.write_text(f"**kern\n*clefG2\n*M4/4\n{bars}==\n*-\n")
    tab = keys(ready(visit(serve(score=long))), "'C: I'", "Enter", "j", "'60'", "Enter")
    expect(label(tab, 60)).to_be_in_viewport()
    assert persons(long.with_suffix(".rntxt")) == ["m1 b1 C: I"]
