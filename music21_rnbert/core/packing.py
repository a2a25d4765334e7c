"""Our records inside other people's formats, as one line of plain letters."""

import json
import zlib
from base64 import b64decode, b64encode
from typing import Any

from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.limits import MAX_DATA_SIZE

VERSION = 1
RECORD_NAME = "rnbertRecord"
"""The name of the record among a score's metadata."""


def pack(record: Any) -> str:
    text = json.dumps(record, separators=(",", ":"), ensure_ascii=False)
    return f"{VERSION}:{b64encode(zlib.compress(text.encode(), 9)).decode()}"


def unpack(line: str) -> Any:
    """Raises ValueError if the line is damaged."""
    version, _, data = line.strip().partition(":")
    if int(version) > VERSION:
        raise FormatError(
            f"the record of the model's labels has version {version}; upgrade music21_rnbert"
        )
    try:
        text = zlib.decompressobj().decompress(b64decode(data), MAX_DATA_SIZE * 10**6)
        return json.loads(text)
    except (zlib.error, RecursionError) as error:
        raise ValueError(error) from error
