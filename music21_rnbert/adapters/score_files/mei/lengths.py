"""How long a bar is, and the events in it that the file gives no length."""

from dataclasses import replace
from fractions import Fraction

from music21_rnbert.adapters.score_files.mei.attributes import VALUES
from music21_rnbert.adapters.score_files.mei.values import ZERO, Event, MeiBar, Remarks

_SEMIBREVE = Fraction(4)
_FINEST_GUESS = Fraction(1, 8)


def settle_length(bar: MeiBar, before: Fraction, conforms: bool, remarks: Remarks) -> None:
    """`before` is the length of the last bar. One that `conforms` claims to fit its metre."""
    layers = [events for content in bar.staves.values() for events in content.layers.values()]
    unmeasured = [events for events in layers if any(each.is_unmeasured for each in events)]
    measured = max((each[-1].end for each in layers if each not in unmeasured), default=ZERO)
    _choose_metres(bar, measured, before)
    full = _metre_length(bar) or ZERO
    for events in unmeasured:
        has_notes = any(each.is_unmeasured and each.heads for each in events)
        if has_notes:
            remarks.add("notes without a length share what their bar lacks")
        _fill(events, max(measured, full) if has_notes and conforms else measured or full, remarks)
    bar.length = length_of(bar, conforms)
    if conforms and lacking(bar) < 0:
        remarks.add("the notes run past the time signature, and lengthen the bar")
    if len({each.setting.bar_length for each in bar.staves.values()} - {None}) > 1:
        remarks.add("staves with bars of unequal length are lined up at the barline")


def _choose_metres(bar: MeiBar, filled: Fraction, before: Fraction) -> None:
    """Of metres that take turns, the one that the notes fill, or else the next."""
    for content in bar.staves.values():
        if len(metres := content.setting.metres) > 1:
            lengths = [each.length for each in metres]
            turn = (lengths.index(before) + 1) % len(metres) if before in lengths else 0
            fits = filled in lengths and lengths[turn] != filled
            chosen = (metres[lengths.index(filled) if fits else turn],)
            content.setting = replace(content.setting, metres=chosen)
            content.changes = [(t, replace(each, metres=chosen)) for t, each in content.changes]


def _fill(layer: list[Event], length: Fraction, remarks: Remarks) -> None:
    """Stretch or shrink the events without a length, so that the layer has this one."""
    free = [each for each in layer if each.is_unmeasured and each.length]
    lack = length - layer[-1].end
    # Under a beam they are most likely as long as their neighbours.
    free = [each for each in free if each.beam is None] or free
    if not (free and lack):
        return
    room = max(sum((each.length for each in free), lack), ZERO)
    share = room / len(free) // _FINEST_GUESS * _FINEST_GUESS
    fitted = dict.fromkeys(free, share) | {free[-1]: room - share * (len(free) - 1)}
    if room and any(each.heads and free[0].start < each.start < free[-1].start for each in layer):
        remarks.add("notes between spaces or rests without a length are placed by guess")
    shift = ZERO
    for event in layer:
        event.start += shift
        if event in fitted and ((new := fitted[event]) or not event.heads):
            shift += new - event.length
            event.length, event.value = new, new if new in VALUES.values() else ZERO
            event.dots, event.ratio, event.bracket = 0, (1, 1), ""
    layer[0].fills_bar |= len(layer) == 1 and layer[0].element.tag == "rest"


def _metre_length(bar: MeiBar) -> Fraction | None:
    return max(
        filter(None, (each.setting.bar_length for each in bar.staves.values())), default=None
    )


def lacking(bar: MeiBar) -> Fraction:
    return (_metre_length(bar) or bar.length) - bar.length


def length_of(bar: MeiBar, conforms: bool) -> Fraction:
    """As long as its longest layer. Spaces and whole-bar rests do not stretch it."""
    full = _metre_length(bar)
    ends = [ZERO]
    for content in bar.staves.values():
        for events in content.layers.values():
            if conforms and full and _is_lone_semibreve_rest(events):
                events[0].fills_bar = True
            if not any(each.fills_bar for each in events) or len(events) > 1:
                shown = next((e for e in reversed(events) if e.element.tag != "space"), None)
                ends += [min(events[-1].end, full or events[-1].end), shown.end if shown else ZERO]
    return max(ends) or full or _SEMIBREVE


def _is_lone_semibreve_rest(events: list[Event]) -> bool:
    return len(events) == 1 and events[0].element.tag == "rest" and events[0].length == _SEMIBREVE
