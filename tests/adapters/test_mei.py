"""Expected values follow from the MEI guidelines and from how notation is read."""

import re
import warnings
from contextlib import nullcontext
from fractions import Fraction

import pytest

from music21_rnbert import RnbertError, analyze
from music21_rnbert.adapters.score_files import mei
from music21_rnbert.core.errors import RnbertWarning
from music21_rnbert.core.notes import to_quarters
from music21_rnbert.pipeline.scores import load_score, load_scores

pytestmark = pytest.mark.filterwarnings("error::music21_rnbert.core.errors.RnbertWarning")

DOCUMENT = (
    '<mei xmlns="http://www.music-encoding.org/ns/mei">{}<music><body>{}</body></music></mei>'
)
COMMON = 'meter.count="4" meter.unit="4"'


def spelled_out(text):
    """`[f4 2 accid=s]` is a note with its octave, its length and any other attributes."""

    def note(found):
        name, octave, length, more = found.groups()
        more = re.sub(r"=(\S+)", r'="\1"', more).replace(" id=", " xml:id=")
        length = f' dur="{length}"' if length else ""
        return f'<note pname="{name}" oct="{octave}"{length}{more}/>'

    return re.sub(r"\[([a-g])(\d)(?: (\d+))?([^]]*)]", note, text)


def bar(*staves, more="", attributes=""):
    """`&` parts the layers of a staff."""
    content = "".join(
        f'<staff n="{number}">'
        + "".join(f'<layer n="{n}">{each}</layer>' for n, each in enumerate(staff.split("&"), 1))
        + "</staff>"
        for number, staff in enumerate(staves, 1)
    )
    return f"<measure {attributes}>{content}{more}</measure>"


def score(music, common=COMMON, staff="", inside=""):
    """Music without a measure is one staff, whose bars are parted by `|`."""
    if "<measure" not in music and "<staff " not in music:
        music = "".join(map(bar, music.split("|")))
    staves = f'<staffGrp><staffDef n="1" {staff}>{inside}</staffDef></staffGrp>'
    return f"<score><scoreDef {common}>{staves}</scoreDef><section>{music}</section></score>"


@pytest.fixture
def file(tmp_path):
    def write(music, header="", **definitions):
        body = music if music.startswith("<mdiv") else f"<mdiv>{score(music, **definitions)}</mdiv>"
        path = tmp_path / "piece.mei"
        path.write_text(spelled_out(DOCUMENT.format(header, body)), encoding="utf-8")
        return path

    return write


def heard(notes):
    """Such as `0:F#4 1:~F#4`: each onset in quarters, with `~` where a tie leads to it."""
    words = []
    for onset, pitch, tpc, tied in sorted(
        zip(notes.onset, notes.pitch, notes.tpc, notes.tied, strict=True)
    ):
        sharps, letter = divmod(int(tpc) + 1, 7)
        name = "FCGDAEB"[letter] + "#" * sharps + "b" * -sharps + str((pitch - sharps) // 12 - 1)
        words.append(f"{to_quarters(onset)}:{'~' * int(tied)}{name}")
    return " ".join(words)


def metres(notes):
    return [each.metre.bar_length for each in notes.timeline.measures]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("accid-carried-in-bar", "0:F#4 1:F#4 2:G4"),
        ("ending-in-score", "0:C4 4:D4 8:E4"),
        ("dur-default", "0:C4 1:E4 2:G4"),
        ("beatRpt", "0:C4 1:C4 2:G4"),
        ("tuplet-num-only", "0:C4 2/3:D4 4/3:E4 2:G4"),
    ],
)
def test_the_notes_of_the_fault_files(awkward, name, expected):
    assert heard(load_score(awkward / "faults" / f"{name}.mei")) == expected


@pytest.mark.parametrize(
    ("name", "key"), [("key-signature-only", "D"), ("wrapper-supplied", "C"), ("wrapper-app", "C")]
)
def test_the_fault_files_that_hold_the_progression(awkward, name, key):
    with pytest.warns(RnbertWarning, match="<rdg>") if name == "wrapper-app" else nullcontext():
        analysis = analyze(awkward / "faults" / f"{name}.mei")
    assert {str(each.key) for each in analysis} == {key}
    assert " ".join(each.figure for each in analysis) == "I IV ii6 V7 vi IV V7 I"


def test_the_bars_and_pieces_of_the_fault_files(awkward):
    folder = awkward / "faults"
    assert str(load_score(folder / "metre-as-element.mei").timeline.measures[0].metre) == "6/8"
    assert load_score(folder / "multi-rest.mei").timeline.end == 44
    assert [heard(each) for each in load_scores(folder / "two-mdivs.mei")] == ["0:C4", "0:G4"]


TIE = '<tie startid="#a" endid="#b"/>'
PITCHES = {
    "bar ends accidental": ("[f4 2 accid=s][f5 2]|[f4 1]", "0:F#4 2:F5 4:F4"),
    "accid element": (
        '<note pname="b" oct="4" dur="2"><accid accid="f"/></note>[b4 2]',
        "0:Bb4 2:Bb4",
    ),
    "accid.ges has the last word": ("[f4 2 accid=s][f4 2 accid.ges=n]", "0:F#4 2:F4"),
    "editorial accidental": (
        '<note pname="f" oct="4" dur="2"><accid accid="s" func="edit"/></note>[f4 2]',
        "0:F#4 2:F4",
    ),
    "across layers in time": (
        "[f4 4][a4 4][f4 2]&[d4 4][f4 4 accid=s]",
        "0:D4 0:F4 1:F#4 1:A4 2:F#4",
    ),
    "from a grace note": ("[f4 8 accid=s grace=acc][g4 2][f4 2]", "0:G4 2:F#4"),
    "over a tie only": ("[f4 1 accid=s tie=i]|[f4 2 tie=t][f4 2]", "0:F#4 4:~F#4 6:F4"),
    "half a tie": ("[f4 1 accid=s tie=i]|[f4 1]", "0:F#4 4:~F#4"),
    "tie element": (bar("[f4 1 accid=s id=a]", more=TIE) + bar("[f4 1 id=b]"), "0:F#4 4:~F#4"),
    "tie by time": (
        bar("[f4 1 accid=s]", more='<tie staff="1" tstamp="1" tstamp2="1m+1"/>') + bar("[f4 1]"),
        "0:F#4 4:~F#4",
    ),
    "tied chord": (
        '<chord dur="1" tie="i">[c4 accid=s][e4]</chord>|<chord dur="1" tie="t">[c4][e4]</chord>',
        "0:C#4 0:E4 4:~C#4 4:~E4",
    ),
    "tie into a second ending": (
        bar("[f4 1 accid=s tie=i]") + f'<ending n="1">{bar("[f4 1 tie=t]")}</ending>'
        f'<ending n="2">{bar("[f4 1 tie=t]")}</ending>',
        "0:F#4 4:~F#4 8:~F#4",
    ),
    "keySig in a layer": ('[f4 2]<keySig sig="1s"/>[f4 2]|[f4 1]', "0:F4 2:F#4 4:F#4"),
    "staffDef in a layer": ('[f4 2]<staffDef n="1" keysig="1s"/>[f4 2]', "0:F4 2:F#4"),
    "MEI 3 and 4 signature": (
        bar("[b4 1]") + '<scoreDef key.sig="1f"/>' + bar("[b4 1]"),
        "0:B4 4:Bb4",
    ),
    "one staff's signature": (
        '<staffDef n="2"><keySig sig="1s"/></staffDef>' + bar("[f4 1]", "[f3 1]"),
        "0:F#3 0:F4",
    ),
    "irregular signature": (
        '<scoreDef><keySig><keyAccid pname="g" accid="s"/></keySig></scoreDef>'
        + bar("[g4 2][f4 2]"),
        "0:G#4 2:F4",
    ),
    "on the other staff": (
        '<staffDef n="2" keysig="1s"/>' + bar("[f3 1 staff=2]", "<mRest/>"),
        "0:F#3",
    ),
    "performed pitch": ("[c4 2 oct.ges=5][c4 2 pname.ges=d]", "0:C5 2:D4"),
    "clarinet in A": ('<staffDef n="1" trans.semi="-3" trans.diat="-2"/>' + bar("[e5 1]"), "0:C#5"),
    "bass clarinet": (
        '<staffDef n="1" trans.semi="-14" trans.diat="-1"/>' + bar("[c5 1]"),
        "0:Bb3",
    ),
    "semitones alone": (
        bar("[c5 1]") + '<staffDef n="1" trans.semi="-7"/>' + bar("[c5 1]"),
        "0:C5 4:F4",
    ),
    "concert signatures": (
        '<scoreDef keysig="3s"><staffDef n="1" keysig="0" trans.semi="-3"/></scoreDef>'
        + "".join(f'<scoreDef keysig="{each}"/>' + bar("[f4 1]") for each in ("3s", "4s")),
        "0:D4 4:D#4",
    ),
    "not transposed twice": (
        '<staffDef n="1" trans.semi="-2" trans.diat="-1"/>'
        + bar("[c5 1 pname.ges=b oct.ges=4 accid.ges=f]"),
        "0:Bb4",
    ),
    "tenor clef": (
        '<staffDef n="1" clef.shape="G" clef.line="2" clef.dis="8" clef.dis.place="below"/>'
        + bar('[c3 2]<note loc="0" dur="2"/>'),
        "0:C3 2:E3",
    ),
    "octave line": (
        bar(
            "[c5 4][d5 4 id=a][e5 4 id=b oct.ges=6][f5 4]",
            more='<octave dis="8" dis.place="above" startid="#a" endid="#b"/>',
        ),
        "0:C5 1:D6 2:E6 3:F5",
    ),
    "octave line by time": (
        bar(
            "[c3 1]",
            more='<octave staff="1" dis="15" dis.place="below" tstamp="1" tstamp2="1m+1"/>',
        )
        + bar("[d3 2][e3 2]"),
        "0:C1 4:D1 6:E3",
    ),
    "default octave": ('<scoreDef oct.default="3"/>' + bar('<note pname="c" dur="1"/>'), "0:C3"),
    "drums": ('<staffDef n="2" clef.shape="perc"/>' + bar("[c4 1]", "[d4 1]"), "0:C4"),
    "tablature": (
        '<staffDef n="1" notationtype="tab.guitar">'
        '<tuning tuning.standard="guitar.standard"/></staffDef>'
        + bar(
            '<tabGrp dur="1"><note tab.course="5" tab.fret="3"/>'
            '<note tab.course="1" tab.fret="0"/></tabGrp>'
        ),
        "0:C3 0:E4",
    ),
}

THREE = "[c4 4 id=a][d4 4][e4 4 id=b][g4 2]"
TRIPLET = "0:C4 2/3:D4 4/3:E4 2:G4"
SPAN = '<tupletSpan num="3" numbase="2" staff="1" {}/>'
BY_ID = SPAN.format('startid="#a" endid="#b"')
TIMES = {
    "span": (bar(THREE, more=BY_ID), TRIPLET),
    "span by time": (bar(THREE, more=SPAN.format('tstamp="1" tstamp2="0m+2.333"')), TRIPLET),
    "span and wrapper": (
        bar('<tuplet num="3" numbase="2">[c4 4 id=a][d4 4][e4 4 id=b]</tuplet>[g4 2]', more=BY_ID),
        TRIPLET,
    ),
    "span over a barline": (
        bar("[c4 2][d4 2 id=a]", more=BY_ID) + bar("[e4 2][f4 2 id=b][g4 4]"),
        "0:C4 2:D4 10/3:E4 14/3:F4 6:G4",
    ),
    "tuplet marks": ("[c4 4 tuplet=i1][d4 4 tuplet=m1][e4 4 tuplet=t1][g4 2]", TRIPLET),
    "middle marks": ("[c4 4 tuplet=m1][d4 4 tuplet=m1][e4 4 tuplet=m1][g4 2]", TRIPLET),
    "nested tuplets": (
        '<tuplet num="3">[c4 2][d4 2]<tuplet num="3">[e4 4][f4 4][g4 4]</tuplet></tuplet>|[c4 1]',
        "0:C4 4/3:D4 8/3:E4 28/9:F4 32/9:G4 4:C4",
    ),
    "duplet": ('<tuplet num="2">[c4 4][d4 4]</tuplet>[e4 4]', "0:C4 3/2:D4 3:E4"),
    "grace group": ("<graceGrp>[d4 8][e4 8]</graceGrp>[c4 2][g4 2]", "0:C4 2:G4"),
    "spaces": ('<space dur="4"/>[c4 4]<space dur="2"/>|<mSpace/>|<space/>[d4 4]', "1:C4 11:D4"),
    "played length alone": ("[c4 dur.ges=2][d4 2]", "0:C4 2:D4"),
    "pulses alone": ('<scoreDef ppq="6"/>' + bar("[c4 dur.ges=18p][d4 dur.ppq=6]"), "0:C4 3:D4"),
    "length on the notes": ("<chord>[c4 2][e4 2]</chord>[g4 2]", "0:C4 0:E4 2:G4"),
    "semibreve rest in 3/4": (
        '<scoreDef meter.count="3" meter.unit="4"/>' + bar('<rest dur="1"/>') + bar("[c4 4]"),
        "3:C4",
    ),
    "pickup against a bar's rest": (
        bar("[g4 4]", "<mRest/>") + bar("[c4 1]", "[c3 1]"),
        "0:G4 1:C3 1:C4",
    ),
    "absent staff": (bar("[c4 1]") + bar("[d4 1]", "[d3 1]"), "0:C4 4:D3 4:D4"),
    "tremolos": (
        "<bTrem>[c4 1]</bTrem>|<fTrem>[c4 1][e4 1]</fTrem>|<mRpt/>",
        "0:C4 4:C4 4:E4 8:C4 8:E4",
    ),
    "beats": ("[c4 8 accid=s][e4 8]<beatRpt/>[g4 2]", "0:C#4 1/2:E4 1:C#4 3/2:E4 2:G4"),
    "compound beat": (
        '<scoreDef meter.count="6" meter.unit="8"/>' + bar("[c4 4][e4 8]<beatRpt/>"),
        "0:C4 1:E4 3/2:C4 5/2:E4",
    ),
    "half bars": ("[c4 2 accid=s]<halfmRpt/>|<halfmRpt/>[d4 2]", "0:C#4 2:C#4 4:C#4 6:D4"),
    "bar with two layers": ("[e4 1]&[c4 1]|<mRpt/>|<mRpt/>", "0:C4 0:E4 4:C4 4:E4 8:C4 8:E4"),
    "two bars": ("[c4 1]|[d4 1]|<mRpt2/>|[e4 1]", "0:C4 4:D4 8:C4 12:D4 16:E4"),
    "two bars, both given": (
        "[c4 1]|[d4 1]|<mRpt2/>|<mSpace/>|[e4 1]",
        "0:C4 4:D4 8:C4 12:D4 16:E4",
    ),
    "three bars": ('[c4 1]|[d4 1]|[e4 1]|<multiRpt num="3"/>', "0:C4 4:D4 8:E4 12:C4 16:D4 20:E4"),
    "copies": (
        '<beam xml:id="a">[c4 4][d4 4]</beam><beam copyof="#a"/>'
        '|[e4 2 id=b]<note copyof="#b" oct="5"/>',
        "0:C4 1:D4 2:C4 3:D4 4:E4 6:E5",
    ),
    "copied bar": (
        bar("[c4 2 id=a][c4 2 id=b]", more=TIE, attributes='xml:id="m"') + '<measure copyof="#m"/>',
        "0:C4 2:~C4 4:C4 6:~C4",
    ),
    "shared note": ('[c4 2 id=a][e4 2]&<note sameas="#a"/>[g3 2]', "0:C4 0:C4 2:G3 2:E4"),
    "wrappers at every level": (
        '<supplied><section><measure><add><staff n="1"><unclear><layer><corr>[c4 1]</corr></layer>'
        "</unclear></staff></add></measure></section></supplied>",
        "0:C4",
    ),
    "rests without a length": ("<rest/>|[c4 4]<rest/>[d4 4]", "4:C4 7:D4"),
    "space in a pickup": (bar("<space/>[g4 8]", "[g3 4]") + bar("[c4 1]"), "0:G3 1/2:G4 1:C4"),
    "spaces under beams": (
        "<beam><space/>[c4 8]</beam><beam>[d4 8]<space/></beam><space/>[e4 4]",
        "1/2:C4 1:D4 3:E4",
    ),
    "restored": ("<restore><del>[c4 1]</del></restore>", "0:C4"),
    "no measures": ('<staff n="1"><layer>[c4 1][d4 1]</layer></staff>', "0:C4 4:D4"),
}


@pytest.mark.parametrize("name", PITCHES | TIMES)
def test_what_is_honoured(file, name):
    music, expected = (PITCHES | TIMES)[name]
    path = file(music)
    assert heard(load_score(path)) == expected
    assert heard(load_score(mei.parse(path))) == expected


def staff(tag, notes, number='n="1"'):
    return f"<{tag} {number}><layer>{notes}</layer></{tag}>"


OSSIA = "<measure><ossia>{}{}</ossia></measure>"
NAMED = {
    "<rdg>": "<app><rdg>[d4 1]</rdg><lem>[c4 1]</lem></app>",
    "<sic>": "<choice><sic>[d4 1]</sic><corr>[c4 1]</corr></choice>",
    "<del>": "<subst><del>[d4 1]</del><add>[c4 1]</add></subst>",
    "without a length": '[c4]<rest dur="4"/>',
    "hidden notes": "[c4 1]&[d4 visible=false]",
    "ratio": '<tuplet num="3" numbase="16">[c4 1]<rest dur="2"/></tuplet>',
    "<gap>": "[c4 2]<gap/>",
    "<novelty>": "[c4 1]<novelty>[d4 1]</novelty>",
    "cue notes": "[c4 2][d4 2 cue=true]",
    "without a pitch": '[c4 2]<note dur="2"/>',
    "without a tuning": '[c4 2]<note dur="2" tab.course="1" tab.fret="2"/>',
    "microtone": "[c4 1 accid=1qs]",
    "not in the file": '[c4 1]<beam copyof="other.mei#a"/>',
    "past the time signature": '[c4 1]<rest dur="4"/>',
    "<ossia>": OSSIA.format(staff("oStaff", "[d4 1]"), staff("staff", "[c4 1]")),
    "an <ossia>": OSSIA.format(staff("staff", "[d4 1]", ""), staff("staff", "[c4 1]")),
    "<cpMark>": bar("[c4 1]", more='<cpMark tstamp="1" staff="2" origin.staff="1"/>'),
    "<octave>": bar("[c4 1]", more='<octave tstamp="1" dis="8"/>'),
    "<tupletSpan>": bar("[c4 1]", more=BY_ID),
}


@pytest.mark.parametrize("name", NAMED)
def test_what_is_not_honoured_is_named_with_its_bar(file, name):
    music = NAMED[name] if "<measure" in NAMED[name] else bar(NAMED[name])
    with pytest.warns(RnbertWarning, match=rf"piece.mei: .*{name}.*\(bar 2\)") as caught:
        notes = load_score(file(bar("[g4 1]") + music))
    assert (heard(notes), len(caught)) == ("0:G4 4:C4", 1)


def test_a_lost_change_of_signature(file):
    flats = "[b4 4 accid.ges=f]" * 4
    path = file(f"{flats}|" * 3 + "[f4 2 accid.ges=s][b4 2]", common=f'{COMMON} keysig="1f"')
    with pytest.warns(RnbertWarning, match=r"signature is not applied.*\(bar 4\)"):
        assert heard(load_score(path)).endswith("11:Bb4 12:F#4 14:B4")


def test_readings_keep_to_one_source(file):
    a, b = '<rdg source="#A">[c4 2]</rdg>', '<rdg source="#B">[d4 2]</rdg>'
    with pytest.warns(RnbertWarning, match="<rdg>"):
        assert heard(load_score(file(f"<app>{a}{b}</app><app>{b}{a}</app>"))) == "0:C4 2:C4"


def test_a_chord_whose_notes_differ_in_length(file):
    notes = load_score(file('<chord dur="2">[c4 1][e4]</chord>[f4 2]'))
    assert heard(notes) == "0:C4 0:E4 2:F4"
    assert dict(zip(notes.pitch, map(to_quarters, notes.duration), strict=True))[60] == 4


SIGNS = '<meterSig count="3" unit="4"/><meterSig count="1" unit="8"/>'


@pytest.mark.parametrize(
    ("common", "inside", "expected"),
    [
        ('meter.sym="cut"', "", [4, 4]),
        ('meter.count="3+2" meter.unit="8"', "", [2.5, 2.5]),
        ("", f'<meterSigGrp func="mixed">{SIGNS}</meterSigGrp>', [3.5, 3.5]),
        ("", f'<meterSigGrp func="alternating">{SIGNS}</meterSigGrp>', [3, 0.5]),
    ],
)
def test_metres(file, common, inside, expected):
    notes = load_score(file("<mRest/>|[c4 8]", common=common, inside=inside))
    assert metres(notes) == expected
    assert to_quarters(notes.onset[0]) == expected[0]


def test_pickup_numbers_repeats_and_endings(file):
    music = (
        bar("[g4 4]", attributes='right="rptstart"')
        + bar("[c4 1]")
        + f'<ending n="1">{bar("[d4 1]", attributes="""right="rptend" """)}</ending>'
        + f'<ending label="2.">{bar("[e4 1]")}</ending>'
    )
    bars = load_score(file(music)).timeline.measures
    assert [(each.number, each.lead, each.ending) for each in bars] == [
        (0, 3, None), (1, 0, None), (2, 0, 1), (3, 0, 2),
    ]  # fmt: skip
    assert [each.starts_repeat for each in bars] == [False, True, False, False]
    assert [each.ends_repeat for each in bars] == [False, False, True, False]


def test_an_excerpt_keeps_its_bar_numbers(file):
    music = bar('<multiRest num="2"/>', attributes='n="17"') + bar("[c4 1]", attributes='n="19"')
    assert [each.number for each in load_score(file(music)).timeline.measures] == [17, 18, 19]


@pytest.mark.parametrize("speed", ['midi.bpm="90"', 'mm="60" mm.unit="4" mm.dots="1"'])
def test_tempo(file, speed):
    for path in (
        lambda: file("[c4 1]", common=f"{COMMON} {speed}"),
        lambda: file(bar("[c4 1]", more=f'<tempo tstamp="1" {speed}>Andante</tempo>')),
    ):
        assert load_score(path()).timeline.tempo.to_seconds(Fraction(3)) == pytest.approx(2)


def test_the_header_gives_credits_and_no_notes(file):
    header = (
        "<meiHead><fileDesc><titleStmt><title>Suite<titlePart>a transcription</titlePart></title>"
        "<composer><persName>Fauré</persName></composer></titleStmt></fileDesc>"
        f"<workList><work><incip>{score('[d4 1]')}</incip></work></workList></meiHead>"
    )
    notes = load_score(file("[c4 1]", header=header))
    assert (notes.title, notes.composer, heard(notes)) == ("Suite", "Fauré", "0:C4")


def test_nested_movements_and_a_corpus(file, tmp_path):
    first, second = (f'<mdiv label="{n}">{score(f"[{n}4 1]")}</mdiv>' for n in "cd")
    path = file(f'<mdiv label="Act">{first}{second}</mdiv>')
    assert [(e.title, heard(e)) for e in load_scores(path)] == [
        ("Act: c", "0:C4"),
        ("Act: d", "0:D4"),
    ]
    path.write_text(f"<meiCorpus>{path.read_text() * 2}</meiCorpus>")
    assert len(load_scores(path)) == 4


def test_parts_are_set_side_by_side(file):
    parts = (score(each) for each in ('<multiRest num="2"/>|[e4 1]', "[c3 1]|[g3 1]|[c3 1]"))
    text = "".join(parts).replace("score>", "part>")
    assert heard(load_score(file(f"<mdiv><parts>{text}</parts></mdiv>"))) == "0:C3 4:G3 8:C3 8:E4"


@pytest.mark.parametrize(
    ("music", "message"),
    [
        (staff("staff", "[c4 dur=brevis]"), "mensural notation; expected common notation"),
        (staff("staff", "<syllable><neume><nc/></neume></syllable>"), "neume notation"),
        ("[c4 1]|[c4 3]", "bar 2: <note> has dur='3'"),
        ('<note pname="h" oct="4" dur="1"/>', "bar 1: <note> has pname='h'"),
        ('<beam xml:id="a"><beam copyof="#a"/></beam>', "a copy of itself"),
        ("<mdiv/>", "no music"),
        ('[c4 1]|<multiRest num="999999999"/>', "limit of 50,000 bars"),
        (
            '<beam xml:id="b0">[c4 8]</beam>'
            + "".join(
                f'<beam xml:id="b{n + 1}"><beam copyof="#b{n}"/><beam copyof="#b{n}"/></beam>'
                for n in range(40)
            ),
            "limit of 500,000 notes",
        ),
    ],
    ids=range(8),
)
def test_refusals(file, music, message):
    with pytest.raises(RnbertError, match=f"piece.mei: .*{message}"):
        load_score(file(music))


def test_a_copy_keeps_the_notation_or_names_it(file):
    sung = '<note xml:id="a" pname="c" oct="4" dur="2" artic="stacc">'
    sung += '<verse><syl wordpos="s">la</syl></verse></note>[d4 2 id=b]'
    more = '<slur startid="#a" endid="#b"/><dynam tstamp="3">pp</dynam><pedal tstamp="1"/>'
    path = file(bar(sung, more=more), staff='label="Alto" clef.shape="C" clef.line="3"')
    with pytest.warns(RnbertWarning, match=r"lacks <pedal> \(bar 1\)"):
        music = mei.parse(path)
    first = music.flatten().notes[0]
    assert (first.lyric, first.articulations[0].name) == ("la", "staccato")
    assert (music.parts[0].partName, music["Clef"][0].name) == ("Alto", "alto")
    assert [(each.value, each.offset) for each in music["Dynamic"]] == [("pp", 2)]
    assert [each.name for each in music["Slur"][0]] == ["C", "D"]
    with warnings.catch_warnings(action="error"):
        mei.trees_of(path, notes_only=True)
