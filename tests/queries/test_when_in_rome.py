"""Three questions about When in Rome's songs, each answered again with music21's parser alone."""

import json
import tarfile
from collections import Counter
from itertools import groupby, pairwise

from music21 import converter, roman

SONGS = "Corpus/OpenScore-LiederCorpus/"


def readings(path):
    """Every numeral, a pivot in both its keys, and None for no chord."""
    score = converter.parse(path, format="romantext", forceSource=True, storePickle=False)
    for each in score.flatten().notesAndRests:
        if not isinstance(each, roman.RomanNumeral):
            yield None
            continue
        yield each
        pivot = each.pivotChord
        if pivot and pivot.key and pivot.key.tonic.name != each.key.tonic.name:
            yield pivot


def count_neapolitans(numerals):
    """A run of them in one key is one passage."""

    def kind(each):
        if each and each.romanNumeral in ("bII", "N"):
            return each.key.tonic.name, each.root().name
        return None

    return sum(1 for found, _ in groupby(numerals, kind) if found)


def is_plain(numeral, names):
    return numeral and numeral.romanNumeral in names and not numeral.secondaryRomanNumeral


def count_before_dominant(numerals):
    """Tonics, subdominants and the cadential six-four are told from the rest."""

    def is_dominant(each):
        return is_plain(each, ["V"]) and not any(sign in each.figure for sign in ("+", "[b5]"))

    def name(first, then):
        resolves = first.inversion() == 2 and not then.inversion()
        if first.figure == "Cad64" or (is_plain(first, ["I", "i"]) and resolves):
            return "six-four"
        return first.romanNumeral if is_plain(first, ["I", "i", "IV", "iv"]) else "other"

    return Counter(
        name(first, then)
        for first, then in pairwise(numerals)
        if first and is_dominant(then) and not is_dominant(first)
        if first.key.tonic.name == then.key.tonic.name
    )


def key_plan(numerals):
    """Each key as semitones above the first, and its mode."""
    keys = [each.key for each in numerals if each]
    plan = (((key.tonic.pitchClass - keys[0].tonic.pitchClass) % 12, key.mode) for key in keys)
    return tuple(key for key, _ in groupby(plan))


PLANS = {
    "I": ((0, "major"),),
    "i": ((0, "minor"),),
    "I V I": ((0, "major"), (7, "major"), (0, "major")),
    "I IV I": ((0, "major"), (5, "major"), (0, "major")),
    "I vi I": ((0, "major"), (9, "minor"), (0, "major")),
    "i III i": ((0, "minor"), (3, "major"), (0, "minor")),
}


def theirs(folder):
    neapolitans, before, plans = Counter(), Counter(), Counter()
    for path in sorted(folder.rglob("analysis.txt")):
        numerals = list(readings(path))
        surname, _, given = path.parts[-4].partition(",_")
        neapolitans[f"{given} {surname}".replace("_", " ")] += count_neapolitans(numerals)
        before += count_before_dominant(numerals)
        plans[key_plan(numerals)] += 1
    return dict(neapolitans), dict(before), {name: plans[plan] for name, plan in PLANS.items()}


def ours(folder, run):
    def table(name, *options):
        return json.loads(run("summary", folder, "--of", name, *options, "--json")[1])["tables"][
            name
        ]

    rows = table("passages", "--pattern", "Neapolitan", "--by", "composer")
    before = Counter()
    for row in table("before", "--pattern", "V"):
        names = {"Cad64": "six-four"} | {each: each for each in ("I", "i", "IV", "iv")}
        before[names.get(row["chord"], "other")] += row["count"]
    plans = {row["plan"]: row["count"] for row in table("key_plans")}
    neapolitans = {row["composer"]: row["count"] for row in rows}
    return neapolitans, dict(before), {name: plans.get(name, 0) for name in PLANS}


def test_the_three_questions(shared, tmp_path, rnbert):
    with tarfile.open(shared / "samples/romantext-all.tar.xz") as archive:
        songs = [each for each in archive if each.isfile() and SONGS in each.name]
        sample = sorted(songs, key=lambda each: each.name)[1::9]
        archive.extractall(tmp_path, sorted(sample, key=lambda each: each.offset), filter="data")
    expected = theirs(tmp_path)
    assert all(sum(each.values()) for each in expected)
    assert ours(tmp_path, rnbert) == expected
