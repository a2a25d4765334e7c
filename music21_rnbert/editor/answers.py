"""What the server answers to each of the page's requests."""

from base64 import b64encode
from collections.abc import Callable
from pathlib import Path

from music21_rnbert.core.errors import OptionError, RnbertError
from music21_rnbert.core.notes import to_ticks
from music21_rnbert.editor import review, views
from music21_rnbert.editor.commands import Command, edited
from music21_rnbert.editor.edits import label_at
from music21_rnbert.editor.following import persons_part
from music21_rnbert.editor.opening import Editor
from music21_rnbert.editor.session import collected_warnings
from music21_rnbert.editor.sound import performance
from music21_rnbert.editor.views import Json
from music21_rnbert.labelled_scores.files import format_of
from music21_rnbert.numerics.prediction import CADENCES
from music21_rnbert.page.engraver import NARROW, WIDE
from music21_rnbert.pipeline.options import Options
from music21_rnbert.pipeline.outputs import OutputFormat
from music21_rnbert.pipeline.scores import is_midi, open_piece

_ANALYSIS_EXPORTS = {".rntxt": "RomanText", ".harmonies.tsv": "DCML table", ".jams": "JAMS"}


def piece(editor: Editor, _: Json) -> Json:
    """What no edit changes."""
    session, notes = editor.session, editor.session.follower.notes
    return {
        "title": notes.title or session.analysis.title or editor.score.stem,
        "composer": notes.composer or session.analysis.composer,
        "file": session.file.path.name,
        "moments": list(map(to_ticks, editor.view.moments)),
        "bars": [(x.name, to_ticks(x.start), to_ticks(x.end)) for x in notes.timeline.measures],
        "rows": list(map(views.row, views.rows_beside(session))),
        "cadences": CADENCES[1:],
        "exports": _exports(editor),
    }


def state(editor: Editor, asked: Json) -> Json:
    """Empty if the page's revision is the latest."""
    session = editor.session
    session.notice_changes()
    return {} if asked.get("revision") == session.revision else {"state": views.state(session)}


def edit(editor: Editor, asked: Json) -> Json:
    """An edit is made only to the labels that the user saw. `selection` is where it was made."""
    session, name = editor.session, asked.get("edit")
    if newer := state(editor, asked):
        why = "The analysis was changed in another tab or on disk, and is shown as it now is."
        return newer | {"error": f"{why} Please make your last change again."}
    if session.problem:
        raise RnbertError(session.problem)
    if name in ("undo", "redo"):
        time = session.undo() if name == "undo" else session.redo()
    else:
        command = Command.of(session.analysis, asked)
        session.commit(edited(name, command), time := command.time)
    time = Command.of(session.analysis, asked).time if time is None else time
    time = label.start if (label := session.analysis.at_time(time)) else time
    selection = {"time": to_ticks(time), "details": views.details(session, time)}
    return {"state": views.state(session), "selection": selection}


def details(editor: Editor, asked: Json) -> Json:
    return views.details(editor.session, Command.of(editor.session.analysis, asked).time)


def spelling(editor: Editor, asked: Json) -> Json:
    """The chord that is being typed."""
    command = Command.of(editor.session.analysis, asked)
    return views.reading(label_at(edited("chord", command), command.time))


def export(editor: Editor, asked: Json) -> Json:
    """The page offers the file as a download, so the server writes nothing."""
    session, suffix = editor.session, asked.get("suffix")
    if not isinstance(suffix, str) or suffix not in _exports(editor):
        raise OptionError(f"Expected one of {', '.join(_exports(editor))}.")
    name = session.file.path.stem + suffix
    format, options = OutputFormat.of(Path(name), None), Options(cadences=True)
    with collected_warnings() as losses:
        notation = format.needs_notation(editor.score)
        fresh = open_piece(editor.score, notation=notation) if format.labels_score else None
        content = format.render(persons_part(session.analysis), fresh, options)
    name = f"{editor.score.stem}-labelled{suffix}" if format.labels_score else name
    return {"name": name, "content": b64encode(content).decode(), "notices": losses}


def engraving(editor: Editor, asked: Json) -> Json:
    rows = [editor.session.analysis, *(row.analysis for row in views.rows_beside(editor.session))]
    sheet = NARROW if asked.get("narrow") else WIDE
    return editor.view.engraved(sheet, rows, opening=bool(asked.get("opening")))


def sound(editor: Editor, _: Json) -> Json:
    return performance(editor.session.follower.notes, editor.view.moments)


def work_left(editor: Editor, _: Json) -> Json:
    session = editor.session
    revision, analysis = session.revision, session.analysis
    return {
        "revision": revision,
        "findings": review.findings(analysis, session.follower.prediction),
        "disputed": review.disagreements(analysis, views.rows_beside(session)),
    }


def typed_findings(editor: Editor, asked: Json) -> Json:
    """What `check` would say of the chord that is being typed."""
    command = Command.of(editor.session.analysis, asked)
    found = review.findings(edited("chord", command), editor.session.follower.prediction)
    return {"findings": [x for x in found if x["start"] == asked["time"] and x["edit"] == "chord"]}


def _exports(editor: Editor) -> dict[str, str]:
    """The labelled score is a copy of the user's own file, where its format can hold labels."""
    suffix = editor.score.suffix.lower() if format_of(editor.score.suffix) else ".musicxml"
    scores = {} if is_midi(editor.score) else {suffix: f"Labelled score ({suffix})"}
    return _ANALYSIS_EXPORTS | scores


Answer = Callable[[Editor, Json], Json]
IN_TURN: tuple[Answer, ...] = (piece, state, edit, details, spelling, export)
"""These run one at a time, so the session needs no lock."""
ASIDE: tuple[Answer, ...] = (engraving, sound, work_left, typed_findings)
"""These are slow and change nothing. They run in threads, so that edits need not wait."""
