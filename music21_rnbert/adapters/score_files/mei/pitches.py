"""What each notehead sounds: signatures, accidentals, ties and octave lines, read as a player does.

A pitch that the file gives as performed (`accid.ges` and its kin) has the last word.
"""

from collections import defaultdict
from xml.etree.ElementTree import Element

from music21_rnbert.adapters.score_files.mei.attributes import (
    ALTERS,
    MICROTONES,
    XML_ID,
    decimal,
    id_in,
    key_number,
    step_of,
    unexpected,
    whole,
)
from music21_rnbert.adapters.score_files.mei.settings import ClefSign, KeySign, Setting
from music21_rnbert.adapters.score_files.mei.values import Head, Located, MeiPiece, Remarks

_CLEF_STEPS = {"G": 32, "F": 24, "C": 28}
_USUAL_SPELLINGS = (0, 0, 1, 2, 2, 3, 3, 4, 4, 5, 6, 6)
_NO_SIGNATURE = KeySign()
_THOROUGH = 10  # marked notes for each that is not


def find_pitches(piece: MeiPiece, remarks: Remarks) -> None:
    """Set the pitch and the ties of every head."""
    for index, bar in enumerate(piece.bars):
        remarks.bar = bar.number
        for control in bar.controls:
            if control.tag == "tie":
                _mark_tie(piece, index, control)
            elif control.tag == "octave":
                _mark_octave_line(piece, index, control, remarks)
    reader = _PitchReader(remarks)
    for located in piece.events:
        for head in located.event.heads:
            reader.read(head, located)
            piece.has_pitches |= head.is_pitched and bool(located.event.length)


def accidental_of(note: Element, name: str = "accid") -> Element | None:
    """The note itself or its <accid>, whichever has the attribute."""
    if note.get(name):
        return note
    return next((each for each in note if each.tag == "accid" and each.get(name)), None)


def _mark_tie(piece: MeiPiece, index: int, tie: Element) -> None:
    firsts, lasts = (_heads(piece, index, tie, end) for end in (False, True))
    if len(firsts) == len(lasts) == 1 and firsts != lasts:
        pairs = [(firsts[0], lasts[0])]
    else:
        pairs = [(a, b) for a in firsts for b in lasts if a is not b and _place(a) == _place(b)]
    for first, last in pairs:
        first.opens_tie, last.closes_tie, last.tied_from = True, True, first
    if not pairs:
        for head in firsts:
            head.opens_tie = True
        for head in () if firsts else lasts:
            head.closes_tie = True


def _place(head: Head) -> tuple[str | None, str | None]:
    return head.element.get("pname"), head.element.get("oct")


def _heads(piece: MeiPiece, index: int, tie: Element, end: bool) -> list[Head]:
    heads = [head for each in piece.ends_of(index, tie, end=end) for head in each.event.heads]
    name = id_in(tie, "endid" if end else "startid")
    return [each for each in heads if each.element.get(XML_ID) == name] or heads


def octave_line(piece: MeiPiece, index: int, line: Element) -> tuple[int, list[Located]]:
    """By how many octaves it moves which events."""
    first, last = piece.time_of(index, line), piece.time_of(index, line, end=True)
    direction = {"above": 1, "below": -1}.get(line.get("dis.place") or line.get("place", ""), 0)
    if first is None or last is None or not direction or line.get("coll"):
        return 0, []
    return direction * ((whole(line, "dis", 8, 22) or 8) // 7), piece.between(line, first, last)


def _mark_octave_line(piece: MeiPiece, index: int, line: Element, remarks: Remarks) -> None:
    octaves, events = octave_line(piece, index, line)
    if not octaves:
        why = "that doubles the notes" if line.get("coll") else "without both ends and a direction"
        remarks.add(f"an <octave> line {why} is left out")
    for located in events:
        for head in located.event.heads:
            head.octaves = octaves


class _SignatureRecord:
    """How well a signature agrees with `accid.ges`.

    Converters that mark every altered note sometimes lose a change of signature. Once their marks
    go against the old one, an unmarked note is a natural.
    """

    def __init__(self) -> None:
        self._marked = self._unmarked = 0
        self._is_outdated = False

    def alter(self, signed: float, stated: float | None, remarks: Remarks) -> float:
        if stated and stated == signed:
            self._marked, self._is_outdated = self._marked + 1, False
        elif stated and self._marked >= _THOROUGH * (self._unmarked + 1):
            self._is_outdated = True
        elif stated is None and signed and self._is_outdated:
            remarks.add("the key signature is not applied, since accid.ges goes against it")
            return 0
        elif stated is None and signed:
            self._unmarked += 1
        return signed


class _PitchReader:
    """Takes the heads in order of time."""

    def __init__(self, remarks: Remarks) -> None:
        self._remarks = remarks
        self._bar: object = None
        self._in_bar: dict[tuple[str, int], tuple[float, KeySign | None, Located]] = {}
        self._signatures: dict[KeySign, _SignatureRecord] = defaultdict(_SignatureRecord)
        self._octaves: dict[tuple[str, str], int] = {}
        self._earlier: dict[tuple[str, int], dict[str, tuple[Head, Located]]] = {}

    def read(self, head: Head, at: Located) -> None:
        if at.bar is not self._bar:
            self._bar, self._remarks.bar, self._in_bar = at.bar, at.bar.number, {}
        note, event = head.element, at.event
        # A note that is drawn on another staff obeys the signs there.
        staff = note.get("staff") or event.element.get("staff") or at.staff
        staff = staff if staff in at.bar.staves else at.staff
        setting = at.bar.staves[staff].setting_at(event.start)
        if event.is_cue or note.get("cue") == "true":
            self._remarks.add("cue notes are silent")
        written = self._written_step(note, at, setting)
        if setting.clef and setting.clef.shape == "perc":
            head.step, head.is_pitched = written, False
        elif written is None:
            self._read_number(head, setting)
        else:
            self._find_tie(head, written, at)
            head.alter = self._alter(head, (staff, written), setting, at)
            self._perform(head, written, setting)
            before = head.tied_from
            if before and before.step is not None and _sound(before) == _sound(head):
                before.tied_to = head
            else:
                head.tied_from = None

    def _written_step(self, note: Element, at: Located, setting: Setting) -> int | None:
        step = step_of(note, "pname")
        step = step_of(note, "pname.ges") if step is None else step
        if step is None:
            clef, line = setting.clef or ClefSign(), whole(note, "loc", -40, 40)
            if line is None or clef.shape not in _CLEF_STEPS or "pnum" in note.attrib:
                return None
            return _CLEF_STEPS[clef.shape] + 7 * clef.octaves - 2 * (clef.line - 1) + line
        octave = whole(note, "oct" if note.get("oct") else "oct.ges", 0, 9)
        if octave is None and (
            default := decimal(setting.defaults_of(at.layer).get("oct.default"))
        ):
            octave = min(max(int(default), 0), 9)
        if octave is None:
            self._remarks.add("a <note> without an octave takes the one before it")
            octave = self._octaves.get((at.staff, at.layer), 4)
        self._octaves[at.staff, at.layer] = octave
        return step + 7 * octave

    def _read_number(self, head: Head, setting: Setting) -> None:
        """A note that has only a MIDI number, or a string and a fret."""
        note = head.element
        number = whole(note, "pnum", 0, 127)
        string = whole(note, "tab.course") or whole(note, "tab.string") or 0
        fret = 0 if note.get("tab.fret") == "o" else whole(note, "tab.fret", 0, 40)
        if number is not None:
            number -= setting.semitones
        elif fret is not None and string in dict(setting.strings):
            number = dict(setting.strings)[string] + fret
        else:
            head.is_pitched = False
            what = "tablature without a tuning" if string else "a <note> without a pitch"
            self._remarks.add(f"{what} is silent")
            return
        alters = (setting.key or _NO_SIGNATURE).alters
        usual = 7 * (number // 12 - 1) + _USUAL_SPELLINGS[number % 12]
        steps = (usual, usual + 1, usual - 1)
        head.step = next((s for s in steps if key_number(s) + alters[s % 7] == number), usual)
        head.alter = number - key_number(head.step)

    def _find_tie(self, head: Head, step: int, at: Located) -> None:
        """Either end of a tie may be all that is marked."""
        marks = head.element.get("tie") or at.event.element.get("tie")
        if marks:
            head.opens_tie |= "i" in marks or "m" in marks
            head.closes_tie |= "t" in marks or "m" in marks
        earlier = self._earlier.setdefault((at.staff, step), {})
        if head.tied_from is None:
            ranked = []
            for layer, (other, where) in earlier.items():
                if not (head.closes_tie or (other.opens_tie and layer == at.layer)):
                    continue
                touches = where.time + where.event.length == at.time
                is_free = other.tied_to is None
                # A tie into a second ending starts before the first.
                if (touches and is_free) or (head.closes_tie and other.opens_tie):
                    ranked.append(((other.opens_tie, touches, is_free, layer == at.layer), other))
            head.tied_from = max(ranked, key=lambda each: each[0])[1] if ranked else None
        earlier[at.layer] = head, at
        if head.opens_tie:
            earlier[""] = head, at

    def _alter(self, head: Head, place: tuple[str, int], setting: Setting, at: Located) -> float:
        sign = accidental_of(head.element)
        if sign is not None:
            alter = self._alter_of(sign, "accid")
            # An editor's accidental above the staff is for its own note alone.
            if sign.get("func") != "edit":
                self._in_bar[place] = alter, setting.key, at
            return alter
        if head.tied_from is not None and _place(head.tied_from)[0] == _place(head)[0]:
            return head.tied_from.alter
        carried = self._in_bar.get(place)
        if carried and carried[1] == setting.key and carried[2].event is not at.event:
            return carried[0]
        played = accidental_of(head.element, "accid.ges")
        stated = None if played is None else self._alter_of(played, "accid.ges")
        key = setting.key or _NO_SIGNATURE
        return self._signatures[key].alter(key.alters[place[1] % 7], stated, self._remarks)

    def _perform(self, head: Head, written: int, setting: Setting) -> None:
        note = head.element
        name, octave = step_of(note, "pname.ges"), whole(note, "oct.ges", 0, 9)
        step = written + 7 * head.octaves
        if name is not None:
            step += (name - step + 3) % 7 - 3
        if octave is not None:
            step = step % 7 + 7 * octave
        sign = accidental_of(note, "accid.ges")
        moved = step - written - 7 * head.octaves
        is_transposed = bool(moved and setting.steps) and (
            moved == setting.steps
            or (name is not None and (moved - setting.steps) % 7 == 0 != moved % 7)
        )
        if is_transposed:  # the performed pitch already includes the instrument's transposition
            step = written + 7 * head.octaves
            sign = None if moved % 7 else sign
        elif moved % 7:
            head.alter = 0
        head.step = step
        if sign is not None:
            head.alter = self._alter_of(sign, "accid.ges")

    def _alter_of(self, sign: Element, name: str) -> float:
        text = sign.get(name, "").strip()
        if text in ALTERS:
            return ALTERS[text]
        if text not in MICROTONES:
            raise unexpected(sign, name, "an accidental such as s, f or n")
        self._remarks.add("a microtone is read as the semitone that it inflects")
        return MICROTONES[text]


def _sound(head: Head) -> float:
    return key_number(head.step or 0) + head.alter
