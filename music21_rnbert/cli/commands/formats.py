"""rnbert formats"""


def command() -> None:
    """List the analysis formats, those of plugins included."""
    from music21_rnbert import plugins

    for each in plugins.formats().values():
        abilities = ", ".join(name for name in ("read", "write") if getattr(each, name))
        print(f"{each.name:<11} {' '.join(each.suffixes):<13} {abilities:<12} {each.description}")
