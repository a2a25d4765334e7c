import random
import subprocess
import sys
from pathlib import Path

import pytest

from music21_rnbert.adapters.corpus import Corpus, ScoreCollection, is_collection
from music21_rnbert.core.errors import FormatError, OutputError, RnbertWarning
from music21_rnbert.core.notes import TICKS_PER_QUARTER
from music21_rnbert.corpus_building.aligned import build_corpus
from music21_rnbert.corpus_building.pairs import paired_pieces
from music21_rnbert.corpus_building.sources import dcml_pieces, when_in_rome_pieces
from music21_rnbert.corpus_building.unlabelled import collect_scores, find_score_files

SCRIPTS = Path(__file__).parents[2] / "converters"
TRIADS = {"I": (0, 4, 1), "ii": (2, -1, 3), "IV": (-1, 3, 0), "V": (1, 5, 2), "vi": (3, 0, 4)}
LONG_BAR = "Analyst: {}\nTime Signature: 2/4\nm1 C: I b2 ii6\nm2 Cad64\nm3 I\n"


def write_tables(folder, name, seed, key="C"):
    """A DCML piece in C major: 30 bars of 2/4, each with one triad."""
    figures = random.Random(seed).choices(list(TRIADS), k=30)
    bars = list(enumerate(figures, 1))
    tables = {
        "measures": ["mc mn timesig act_dur keysig", *(f"{n} {n} 2/4 1/2 0" for n, _ in bars)],
        "harmonies": ["mc mn mc_onset timesig label"]
        + [f"{n} {n} 0 2/4 {f'{key}.' * (n == 1)}{figure}" for n, figure in bars],
        "notes": ["mc mc_onset staff duration tpc midi tied gracenote", "1 0 1 0 6 66  grace16"]
        + [
            f"{n} 0 2 1/2 {tpc} {60 + 7 * tpc % 12} {-1 if n == 30 else ''} "
            for n, figure in bars
            for tpc in TRIADS[figure]
        ],
    }
    for table, rows in tables.items():
        (folder / table).mkdir(parents=True, exist_ok=True)
        text = "\n".join(rows).replace(" ", "\t")
        (folder / table / f"{name}.{table}.tsv").write_text(text, encoding="utf-8")
    return figures


@pytest.fixture
def corpus(tmp_path):
    write_tables(tmp_path / "set", "a", 1)
    build_corpus(dcml_pieces(tmp_path / "set"), tmp_path / "corpus")
    return tmp_path / "corpus"


def move_to(split, corpus):
    index = corpus / "analyses.tsv"
    index.write_text(
        index.read_text().replace(f"\t{Corpus(corpus).entries[0].split}\t", f"\t{split}\t")
    )


def collect(sources, output, corpus, **options):
    return collect_scores(find_score_files(sources), output, apart_from=corpus, **options)


def test_dcml_tables_are_read_back(tmp_path):
    figures = write_tables(tmp_path / "set", "a", 1)
    build_corpus(dcml_pieces(tmp_path), tmp_path / "out")
    corpus = Corpus(tmp_path / "out")
    (entry,) = corpus.entries
    assert (entry.analysis, entry.corpus, entry.primary) == ("dlc/set/a@dcml", "set", True)
    assert entry.fit == 1
    analysis, notes = corpus.analysis(entry), corpus.notes(entry.score)
    assert [(label.bar, label.figure) for label in analysis] == list(enumerate(figures, 1))
    assert notes.onset.tolist() == [2 * TICKS_PER_QUARTER * (i // 3) for i in range(90)]
    assert sorted(notes.tpc[:3]) == sorted(TRIADS[figures[0]])
    assert notes.tied.tolist() == [False] * 87 + [True] * 3
    assert set(notes.part) == {1}


def test_what_does_not_align_is_reported_and_left_out(tmp_path):
    write_tables(tmp_path, "a", 1)
    write_tables(tmp_path, "b", 2, key="D")
    with pytest.warns(RnbertWarning, match=r"left out .*b\.harmonies\.tsv does not fit"):
        outcome = build_corpus(dcml_pieces(tmp_path), tmp_path / "out")
    assert (len(outcome.left_out), len(Corpus(tmp_path / "out").entries)) == (1, 1)


def test_when_in_rome_names_and_omissions(tmp_path, awkward):
    piece = tmp_path / "Corpus" / "Early_Choral" / "Fauré,_Gabriel" / "_" / "Op.1"
    piece.mkdir(parents=True)
    (piece / "score.musicxml").write_bytes((awkward / "long-bar.musicxml").read_bytes())
    (piece / "analysis.txt").write_text(LONG_BAR.format("A. Person"))
    (piece / "analysis_B.txt").write_text(LONG_BAR.format("Another"))
    (piece / "analysis_DT.txt").write_text(LONG_BAR.format("Dmitri Tymoczko"))
    (piece / "analysis_automatic.rntxt").write_text(LONG_BAR.format("A machine"))
    (piece / "analysis_X.txt").write_text(LONG_BAR.format("A model (automatic analysis)"))
    (piece.parent / "remote").mkdir()
    (piece.parent / "remote" / "analysis.txt").write_text(LONG_BAR.format("A. Person"))
    with pytest.warns(RnbertWarning):
        outcome = build_corpus(when_in_rome_pieces(tmp_path), tmp_path / "out")
    name = "wir/early-choral/faure-gabriel/op.1"
    assert [entry.analysis for entry in Corpus(tmp_path / "out").entries] == [
        f"{name}@{annotator}" for annotator in ("when-in-rome", "when-in-rome-2", "tymoczko")
    ]
    assert [reason.rpartition(": ")[2] for reason in outcome.left_out] == [
        "it is automatic",
        "there is no score beside it",
    ]
    assert [each.name for each in when_in_rome_pieces(piece)] == [name]


def test_copies_of_a_work_share_its_split(tmp_path):
    for number in range(12):
        write_tables(tmp_path, f"copy{number}", 1)
    write_tables(tmp_path, "other", 2)
    *copies, other = build_corpus(dcml_pieces(tmp_path), tmp_path / "out").added
    assert len({(entry.work, entry.split) for entry in copies}) == 1
    assert [entry.primary for entry in copies] == [True] + [False] * 11
    assert other.work != copies[0].work


@pytest.mark.parametrize("split", ["valid", "test"])
def test_extending_keeps_held_out_works_held_out(tmp_path, corpus, split):
    move_to(split, corpus)
    (corpus / "format_version.txt").unlink()
    write_tables(tmp_path / "set", "renamed", 1)
    with pytest.warns(RnbertWarning, match="already has dlc/set/a@dcml"):
        build_corpus(dcml_pieces(tmp_path / "set"), tmp_path / "more", extend=corpus)
    more = Corpus(tmp_path / "more")
    assert [(entry.work, entry.split) for entry in more.entries] == [("dlc/set/a", split)] * 2
    assert [len(more.analysis(entry)) for entry in more.entries] == [30, 30]


def test_a_corpus_is_replaced_only_when_asked_and_other_files_stay(tmp_path, corpus):
    (corpus / "mine.txt").write_text("notes")
    write_tables(tmp_path / "new", "b", 2)
    with pytest.raises(OutputError, match="already holds a corpus"):
        build_corpus(dcml_pieces(tmp_path / "new"), corpus)
    build_corpus(dcml_pieces(tmp_path / "new"), corpus, extend=corpus, overwrite=True)
    assert [entry.score for entry in Corpus(corpus).entries] == ["dlc/set/a", "dlc/new/b"]
    assert (corpus / "mine.txt").read_text() == "notes"


def test_another_folder_is_never_replaced(tmp_path):
    write_tables(tmp_path, "a", 1)
    with pytest.raises(OutputError, match="is not a corpus"):
        build_corpus(dcml_pieces(tmp_path), tmp_path / "notes", overwrite=True)


def test_a_failed_write_leaves_the_old_corpus(tmp_path, corpus, monkeypatch):
    def full(*_, **__):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("pandas.DataFrame.to_csv", full)
    write_tables(tmp_path / "new", "b", 2)
    with pytest.raises(OutputError, match="No space left"):
        build_corpus(dcml_pieces(tmp_path / "new"), corpus, overwrite=True)
    assert len(Corpus(corpus).notes("dlc/set/a")) == 90
    assert sorted(path.name for path in tmp_path.iterdir()) == ["corpus", "new", "set"]


def test_nothing_is_written_for_an_empty_source(tmp_path):
    with pytest.raises(FormatError, match="none was found"):
        build_corpus(dcml_pieces(tmp_path), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_newer_corpus_is_refused(corpus):
    (corpus / "format_version.txt").write_text("2\n")
    with pytest.raises(FormatError, match=r"version 2.*upgrade"):
        Corpus(corpus)


def test_the_scripts(tmp_path):
    def run(script, output="out", *options):
        command = [sys.executable, SCRIPTS / script, tmp_path, tmp_path / output, *options]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    write_tables(tmp_path, "a", 1)
    assert "analyses added: 1 " in run("convert_dcml.py").stdout
    write_tables(tmp_path, "b", 2)
    collected = run("collect_scores.py", "scores", "--apart-from", tmp_path / "out")
    assert "scores added: 1; left out: 1" in collected.stdout
    refused = run("convert_when_in_rome.py")
    assert (refused.returncode, refused.stderr[:7], refused.stderr.count("\n")) == (2, "error: ", 1)


@pytest.mark.filterwarnings("ignore:.*a beat has no chord after it")
def test_a_real_piece_gives_the_published_rows(tmp_path, shared):
    pieces = when_in_rome_pieces(shared / "samples" / "three-ways" / "K282-2")
    with pytest.warns(RnbertWarning, match="a repeat"):
        entry = build_corpus(pieces, tmp_path / "out").added[0]
    ours, theirs = Corpus(tmp_path / "out"), Corpus(shared / "corpus")
    name = "dlc/mozart_piano_sonatas/K282-2"

    def sounding(notes):
        rows = zip(notes.onset, notes.duration, notes.pitch, notes.tpc, notes.tied, strict=True)
        return {row for row in rows if row[1]}

    assert sounding(ours.notes(entry.score)) == sounding(theirs.notes(name))
    assert ours.timeline(entry.score) == theirs.timeline(name)
    published = theirs.analysis(next(e for e in theirs.entries if e.analysis == f"{name}@dcml"))
    assert all(published.at_time(x.start).harmony == x.harmony for x in ours.analysis(entry))


@pytest.mark.parametrize("split", ["valid", "test"])
def test_train_only_leaves_the_held_out_splits_as_they_are(tmp_path, corpus, split):
    move_to(split, corpus)
    write_tables(tmp_path / "new", "renamed", 1)
    for seed in range(2, 22):
        write_tables(tmp_path / "new", f"piece{seed}", seed)
    with pytest.warns(RnbertWarning, match="renamed.*dlc/set/a, which is held out"):
        build_corpus(dcml_pieces(tmp_path / "new"), tmp_path / "to", extend=corpus, train_only=True)
    old, *new = Corpus(tmp_path / "to").entries
    assert [old] == Corpus(corpus).entries
    assert [entry.split for entry in new] == ["train"] * 20


def test_pairs_give_a_known_score_a_second_analyst_and_cut_out_a_movement(tmp_path, corpus):
    move_to("train", corpus)
    for name, figures in (
        ("a", write_tables(tmp_path / "set", "a", 1)),
        ("b", write_tables(tmp_path / "set", "b", 2)[10:]),
    ):
        bars = [f"m{bar} C: {figure}" for bar, figure in enumerate(figures, 1)]
        (tmp_path / f"{name}.txt").write_text("\n".join(["Time Signature: 2/4", *bars]))
    (tmp_path / "pairs.tsv").write_text(
        "\ufeff\r\nScore\tcorpus\tannotator\tanalysis_file\tscore_file\tmeasures\r\n"
        f"dlc/set/a\tset\tsecond\t{tmp_path}/a.txt\r\n\t\t\r\n"
        f"b/2\tset\tthird\t{tmp_path}/b.txt\t{tmp_path}/set/notes/b.notes.tsv\t11-30\r\n",
        encoding="utf-8",
    )
    pieces = paired_pieces(tmp_path / "pairs.tsv")
    added = build_corpus(pieces, tmp_path / "out", extend=corpus, train_only=True).added
    assert [(e.analysis, e.fit) for e in added] == [("dlc/set/a@second", 1), ("b/2@third", 1)]
    movement = Corpus(tmp_path / "out").notes("b/2")
    assert [measure.number for measure in movement.timeline.measures] == list(range(1, 21))
    assert (len(movement), movement.onset[0]) == (60, 0)


@pytest.mark.parametrize(
    ("row", "message"), [("a,b,c,d", "separated by tabs"), ("a\tb\tc\td\tall", "measures is 'all'")]
)
def test_a_bad_pair_is_refused_by_its_line(tmp_path, row, message):
    table = tmp_path / "pairs.tsv"
    table.write_text(f"score\tcorpus\tannotator\tanalysis_file\tmeasures\n{row}\n")
    with pytest.raises(FormatError, match=f"pairs.tsv:2: .*{message}"):
        paired_pieces(table)


@pytest.mark.parametrize(
    ("split", "reason"), [("test", "dlc/set/a, which is held out"), ("train", "music of dlc/set/a")]
)
def test_a_collection_holds_only_new_music_once(tmp_path, corpus, awkward, split, reason):
    move_to(split, corpus)
    for name, seed in (("known", 1), ("new", 2), ("new_again", 2)):
        write_tables(tmp_path / "in", name, seed)
    (tmp_path / "in" / "broken.mxl").write_text("not music")
    (tmp_path / "voltas.musicxml").write_bytes((awkward / "voltas.musicxml").read_bytes())
    with pytest.warns(RnbertWarning):
        outcome = collect([tmp_path / "in", tmp_path / "voltas.musicxml"], tmp_path / "out", corpus)
    broken, known, again = outcome.left_out
    assert "broken.mxl: cannot be read" in broken
    assert known.endswith(reason)
    assert again.endswith("music of in/notes/new.notes.tsv")
    collection = ScoreCollection(tmp_path / "out")
    assert collection.names == ["in/notes/new.notes.tsv", "voltas.musicxml"]
    notes = collection.notes(collection.names[0])
    assert notes.onset.tolist() == [2 * TICKS_PER_QUARTER * (i // 3) for i in range(90)]


def test_a_corpus_and_a_collection_are_never_taken_for_each_other(tmp_path, corpus):
    write_tables(tmp_path / "in", "b", 2)
    collect([tmp_path / "in"], tmp_path / "out", corpus)
    assert (is_collection(tmp_path / "out"), is_collection(corpus)) == (True, False)
    with pytest.raises(FormatError, match="not a score collection"):
        ScoreCollection(corpus)
    with pytest.raises(OutputError, match="already holds a score collection"):
        collect([tmp_path / "in"], tmp_path / "out", corpus)
    with pytest.raises(OutputError, match="is not a score collection"):
        collect([tmp_path / "in"], corpus, corpus, overwrite=True)
    with pytest.raises(OutputError, match="is not a corpus"):
        build_corpus(dcml_pieces(tmp_path / "in"), tmp_path / "out", overwrite=True)
