"""rnbert models"""


def command() -> None:
    """List the models, those of plugins included."""
    from music21_rnbert import plugins

    for each in plugins.models().values():
        print(f"{each.name:<11} {each.description}")
