from tests.pages import numerals, parse


def rows_in(path):
    return numerals(parse(path.read_text(encoding="utf-8")))


def test_a_page_with_and_without_the_model(rnbert, awkward, tmp_path):
    page = tmp_path / "page.html"
    arguments = [
        "report",
        awkward / "triplet-voices.musicxml",
        awkward / "triplet-voices.rntxt",
        "-o",
        page,
    ]
    assert rnbert(*arguments, "--pin", "m1-3 F:") == (0, "", "")
    assert rows_in(page)["Model"][0].startswith("F:V")

    status, _, error = rnbert(*arguments, "--no-model")
    assert (status, "--force" in error) == (2, True)
    assert rnbert(*arguments, "--no-model", "--force")[0] == 0
    assert list(rows_in(page).values()) == [["C:I", "V6", "I", "V7", "I"]]


def test_only_a_web_page_is_written(rnbert, awkward, tmp_path):
    status, _, error = rnbert("report", awkward / "voltas.musicxml", "-o", tmp_path / "page.pdf")
    assert (status, "ends in .html" in error) == (2, True)
    assert not list(tmp_path.iterdir())
