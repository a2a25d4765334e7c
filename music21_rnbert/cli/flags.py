"""Messages name an option as Python spells it, as in `pins=`. Here it becomes a flag."""

import re

_OPTION = re.compile(r"`([a-z_]+)=([^`]*)`")
_ODD_FLAGS = {
    "overwrite": "--force",
    "keep_edits": "--drop-edits",
    "chord_symbols": "--no-chord-symbols",
    "format": "--to",
    "pins": "--pin",
    "settings": "--set",
}


def with_flags(message: object) -> str:
    def flag(option: re.Match[str]) -> str:
        name, value = option[1], option[2].strip("'\"")
        spelt = _ODD_FLAGS.get(name, f"--{name.replace('_', '-')}")
        return spelt if value in ("", "True", "False") else f"{spelt} {value}"

    return _OPTION.sub(flag, str(message))
