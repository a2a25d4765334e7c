"""Drive the editor's page as a user does, and read what it has saved."""

import music21_rnbert
from music21_rnbert.core.label import Author
from music21_rnbert.core.notes import to_ticks


def ready(tab):
    tab.wait_for_selector(".label.selected")
    return settle(tab)


def settle(tab):
    """Wait until the page has done all that it was asked."""
    tab.wait_for_function("() => document.body.ariaBusy === 'false'")
    return tab


def keys(tab, *presses):
    """Press keys without waiting between them. A text in quotation marks is typed."""
    for press in presses:
        if press.startswith("'"):
            tab.keyboard.type(press.strip("'"))
        else:
            tab.keyboard.press(press)
    return settle(tab)


def click(tab, name):
    tab.get_by_role("button", name=name, exact=True).click()
    return settle(tab)


def label(tab, bar, beat=1):
    """The numeral of a piece in 4/4 that starts at this place."""
    return tab.locator(f'.own .label:not(.held)[data-time="{to_ticks(4 * bar + beat - 5)}"]')


def persons(analysis):
    """The labels of an analysis, or of its file, that are a person's."""
    if not isinstance(analysis, music21_rnbert.Analysis):
        analysis = music21_rnbert.read(analysis)
    return [str(each) for each in analysis if each.author is Author.PERSON]
