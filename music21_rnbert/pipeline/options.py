"""The options of an analysis, spelt out once for Python, music21, the commands and the workers."""

import inspect
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from os import PathLike
from typing import Any, TypeVar

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import OptionError
from music21_rnbert.core.harmony import Key
from music21_rnbert.core.label import Label
from music21_rnbert.core.lists import as_list
from music21_rnbert.core.pitch import parse_note
from music21_rnbert.model.base import Model
from music21_rnbert.numerics.decoding import check_grain
from music21_rnbert.voice_leading import check_detail

PathName = str | PathLike[str]
ModelChoice = PathName | Model
Pin = PathName | Analysis | Label
Result = TypeVar("Result")

DEFAULT_MODEL = "compact"
MODEL_OPTIONS = ("model", "device", "style", "grain", "detail")
SCORE_OPTIONS = (*MODEL_OPTIONS, "key", "pins", "keep_edits", "chord_symbols")
MARK_OPTIONS = ("key_signatures", "cadences", "non_chord_tones")
_KEY = re.compile(r"([A-Ga-g][#♯b♭-]?) *(m|(?i:maj|min|major|minor))?:?")


@dataclass(frozen=True)
class Options:
    """How to analyse a score, and what to put into the result.

    Parameters
    ----------
    model
        A name from ``rnbert models``, a checkpoint file or folder, or a loaded model.
    device
        Where the model runs: "cpu", "cuda", "cuda:1" or "mps". "auto" takes a GPU if there is one.
    style
        An annotation tradition to follow, such as "dcml"; see ``load_model().styles``.
    grain
        Fewer or more chords and keys: "coarsest", "coarse", "normal", "fine" or "finest".
    key
        One key for the whole piece, except where pinned: "Bb", "f#", "F# minor" or a `Key`.
    pins
        Corrections that always hold: text such as "m5-8 G:" or "m6 b3 V7", a file, an Analysis, a
        Label, "score" for your own numerals in the score, or a list of these.
    detail
        "full" adds suspensions, ninths and other added or replaced tones to the "normal" labels.
    keep_edits
        False drops what you have changed or pinned in the model's earlier labels in the score.
    chord_symbols
        False ignores printed chord symbols, which a lead sheet's numerals otherwise follow.
    beats
        For played MIDI: a file with the time of each beat.
    variants
        Write the model's strong alternatives, as RomanText variants or DCML alternative labels.
    key_signatures
        Also put a true key signature into the score at each change of key.
    cadences
        Also print cadences and phrase ends in the score.
    non_chord_tones
        Also colour the notes that lie outside their chord.
    """

    model: ModelChoice = DEFAULT_MODEL
    device: str = "auto"
    style: str | None = None
    grain: str = "normal"
    key: str | None = None
    pins: Pin | Sequence[Pin] = ()
    detail: str = "normal"
    keep_edits: bool = True
    chord_symbols: bool = True
    beats: PathName | None = None
    variants: bool = False
    key_signatures: bool = False
    cadences: bool = False
    non_chord_tones: bool = False

    def __post_init__(self) -> None:
        check_grain(self.grain)
        if self.key is not None:
            object.__setattr__(self, "key", _key_name(str(self.key)))
        check_detail(self.detail)
        object.__setattr__(self, "pins", tuple(as_list(self.pins)))

    @property
    def marks(self) -> dict[str, bool]:
        """The options that add to a printed score, as far as they are asked for."""
        return {name: True for name in MARK_OPTIONS if getattr(self, name)}

    @property
    def given(self) -> dict[str, Any]:
        """The options that are not at their default."""
        return {
            name: value for name, value in vars(self).items() if value != getattr(Options, name)
        }


def _key_name(text: str) -> str:
    """A small letter means minor, unless the mode is named."""
    match = _KEY.fullmatch(text.strip())
    if not match:
        raise OptionError(f"`key={text!r}` is not a key; expected one such as Bb, f# or F# minor")
    tonic, mode = match[1], match[2]
    minor = mode == "m" or mode.lower().startswith("mi") if mode else tonic[0].islower()
    return str(Key(parse_note(tonic.replace("♯", "#").replace("♭", "b")), minor))


def takes_options(*names: str) -> Callable[[Callable[..., Result]], Callable[..., Result]]:
    """Give a function these options as keywords, in its signature and its docstring.

    It receives them as one value, in its parameter `options`.
    """

    def decorate(job: Callable[..., Result]) -> Callable[..., Result]:
        known = inspect.signature(Options).parameters
        shared = [known[name].replace(kind=inspect.Parameter.KEYWORD_ONLY) for name in names]
        signature = inspect.signature(job)
        own = [each for each in signature.parameters.values() if each.name != "options"]
        keywords = [each.name for each in (*own, *shared) if each.kind is not each.VAR_POSITIONAL]

        @wraps(job)
        def with_options(*arguments: Any, **given: Any) -> Result:
            for name in given.keys() - keywords:
                raise OptionError(
                    f"there is no option {name!r}; expected {', '.join(keywords[1:])}"
                )
            options = Options(**{name: given.pop(name) for name in names if name in given})
            return job(*arguments, options=options, **given)

        # Without types, which would make `help` unreadable; the docstring says what each takes.
        plain = [each.replace(annotation=each.empty) for each in own + shared]
        with_options.__signature__ = inspect.Signature(plain)  # type: ignore[attr-defined]
        with_options.__doc__ = _with_entries(inspect.getdoc(job) or "", names)
        return with_options

    return decorate


def _with_entries(doc: str, names: Sequence[str]) -> str:
    entries = re.findall(r"^((\w+)\n(?: {4}.*\n?)+)", inspect.getdoc(Options) or "", re.MULTILINE)
    added = "\n".join(entry.rstrip() for entry, name in entries if name in names)
    return re.sub(r"Parameters\n-+\n(?:.+\n)+", lambda own: f"{own[0]}{added}\n", doc, count=1)
