import json
import shutil
from dataclasses import replace

import pytest

from music21_rnbert import RnbertError, read, search, search_report, summary
from tests.browser import WIDTHS


@pytest.fixture
def songs(awkward):
    return awkward / "songs"


def test_chords_by_count_and_by_time(songs):
    result = summary(songs / "march.rntxt")
    chords = result["chords"]
    assert chords["count"].to_dict() == {
        "I": 4, "V": 3, "ii": 2, "iv": 1, "vi": 1, "V/V": 1, "Cad64": 1,
    }  # fmt: skip
    assert chords.share["I"] == pytest.approx(4 / 13)  # the pivot counts in both keys
    assert chords.time_share[["I", "vi"]].tolist() == pytest.approx([8 / 24, 1 / 24])
    assert result["families"]["count"].to_dict() == {"diatonic": 11, "applied": 1, "mixture": 1}
    assert summary(songs / "march.rntxt", exact=True)["chords"]["count"]["V65"] == 1


def test_transitions_stay_in_a_key_and_skip_a_held_chord(songs):
    counts = summary(songs / "lament.rntxt")["transitions"]["count"]
    assert counts[["V → i", "i → iv", "ii → V", "i → bII"]].tolist() == [3, 2, 1, 1]
    assert not {"V → V", "iv → ii", "I → V"} & set(counts.index)


def test_key_plans_rhythm_and_cadences(songs):
    march = read(songs / "march.rntxt")
    marked = replace(march, labels=[*march[:-1], replace(march[-1], cadence="HC.SIM")])
    result = summary(marked, songs / "lament.rntxt", by="composer")
    assert list(result["key-plans"].index) == [("Ann Example", "i III i"), ("Bo Example", "I V I")]
    assert result["harmonic rhythm"].per_bar.tolist() == pytest.approx([15 / 7, 12 / 6])
    assert result["cadences"]["count"].to_dict() == {("Bo Example", "HC"): 1}


def test_a_pattern_and_its_neighbours(songs):
    result = summary(songs, pattern="V")
    assert result["passages"].iloc[0, :3].tolist() == pytest.approx([7, 2, 100 * 7 / 28])
    assert result["before"]["count"].to_dict() == {"ii": 2, "Cad64": 2, "Ger": 1, "V/V": 1}
    assert result["after"]["count"].to_dict() == {"I": 4, "i": 3}
    assert summary(songs, pattern="V", mode="minor")["after"]["count"].to_dict() == {"i": 3}


def test_grouping_by_a_labels_column_puts_a_pivot_in_both_its_keys(songs):
    counts = summary(songs / "lament.rntxt", of="chords", by="key")["chords"]["count"]
    assert counts["Eb"].to_dict() == {"V": 2, "I": 1, "ii": 1}
    assert counts["c", "iv"] == 2
    assert summary(songs, by=["family", "cadence", "beat"])["families"].index.nlevels == 4


def test_intervals_draw_pieces_and_not_labels(tmp_path):
    for number in range(20):
        bars = (f"m{bar} C: {'IV'[number % 2]}" for bar in range(1, 51))
        (tmp_path / f"{number}.rntxt").write_text("\n".join(bars))
    # The binomial's 2.5% and 97.5% points for 20 draws at a half are 6 and 14.
    row = summary(tmp_path)["chords"].loc["V", ["share", "low", "high"]]
    assert row.tolist() == pytest.approx([0.5, 0.3, 0.7], abs=0.051)
    assert summary(sorted(tmp_path.iterdir())[:4])["chords"].low.isna().all()


def test_one_list_of_chords_is_said_to_have_no_numerals(tmp_path):
    (tmp_path / "song.lab").write_text("0 2 C:maj\n2 4 G:7\n")
    assert " 1 of 1 analyses have no keys" in summary(tmp_path).heading


def test_a_piece_counts_once_unless_its_analyses_are_set_apart(awkward):
    files = [awkward / f"triplet-voices.{suffix}" for suffix in ("musicxml", "rntxt")]
    once = summary(files, with_model=True)
    assert once["chords"]["count"].sum() == 5
    assert "leaves out 1 of the analyses: triplet-voices [model]." in once.heading
    apart = summary(files, with_model=True, by="automatic")
    assert apart["key_plans"]["count"].groupby("automatic").sum().tolist() == [1, 1]
    assert "The model wrote" in apart.heading


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"of": "chord"}, "expected chords, families"),
        ({"by": "decade"}, "expected piece, composer"),
        ({"of": "before"}, "needs `pattern=`"),
        ({"of": "chords", "pattern": "V"}, "goes with the tables"),
        ({"mode": "minor"}, "by='mode'"),
        ({"most": 0}, "from 1 up"),
    ],
)
def test_bad_options_are_refused_before_reading(options, words):
    with pytest.raises(RnbertError, match=words):
        summary("no such folder", **options)


def test_json_and_chords_without_keys(awkward, songs, rnbert):
    status, text, _ = rnbert("summary", songs, awkward / "measuring/songs", "--json")
    result = json.loads(text)
    assert status == 0
    assert "have no keys" in result["heading"]
    assert result["tables"]["key_plans"][0] == {
        "plan": "I V I", "count": 1, "pieces": 1, "share": 0.5, "low": None, "high": None,
    }  # fmt: skip


@pytest.mark.parametrize("grouping", [(), ("--by", "composer")])
def test_the_page_shows_its_plots_and_keeps_text_as_text(songs, tmp_path, rnbert, visit, grouping):
    (tmp_path / "a.rntxt").write_text("Composer: <i>$\\bad$ 山田</i>\nm1 C: I", encoding="utf-8")
    page = tmp_path / "summary.html"
    assert rnbert("summary", songs, tmp_path, *grouping, "--report", page)[0] == 0
    tab = visit(page, width=min(WIDTHS))
    assert tab.evaluate("[...document.images].map(each => each.naturalWidth > 0)") == [True] * 5
    assert tab.locator("i").count() == 0
    assert tab.evaluate("document.documentElement.scrollWidth") <= min(WIDTHS)
    assert "--force" in rnbert("summary", songs, "--report", page)[2]


def test_a_report_frames_each_passage_in_its_score(awkward, songs, tmp_path, visit):
    for name in ("pickup-numbered-1", "triplet-voices"):  # the first must move to fit its score
        for suffix in (".musicxml", ".rntxt"):
            shutil.copy(awkward / f"{name}{suffix}", tmp_path)
    found = search("V I", tmp_path, songs / "march.rntxt")
    tab = visit(search_report(found).write(tmp_path / "found.html"))
    assert tab.locator("article").count() == len(found)
    assert tab.locator(".numerals").count() == 3
    framed = tab.evaluate(
        """[...document.querySelectorAll("article:has(.passage)")].map(article => {
            const frame = article.querySelector(".passage").getBoundingClientRect();
            const middle = box => (box.left + box.right) / 2;
            return [...article.querySelectorAll(".label")]
                .filter(each => frame.left < middle(each.getBoundingClientRect()))
                .filter(each => middle(each.getBoundingClientRect()) < frame.right)
                .map(each => each.textContent.replace(/.*:/, "")).join(" ");
        })"""
    )
    assert framed == [each.chords for each in found if each.source.score]
    ids = tab.evaluate("[...document.querySelectorAll('[id]')].map(each => each.id)")
    assert len(ids) == len(set(ids))


def test_a_score_that_cannot_be_engraved_leaves_its_numerals(songs, tmp_path, rnbert):
    shutil.copy(songs / "march.rntxt", tmp_path)
    (tmp_path / "march.musicxml").write_text("<score")
    _, _, errors = rnbert("search", "V I", tmp_path, "--most", 2, "--report", tmp_path / "a.html")
    assert "only numerals are shown for march" in errors
    assert (tmp_path / "a.html").read_text(encoding="utf-8").count("Not engraved") == 2
