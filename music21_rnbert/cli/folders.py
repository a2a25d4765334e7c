"""What `rnbert convert` and `rnbert check` share when they are given a folder."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from music21_rnbert.cli.flags import with_flags
from music21_rnbert.core.errors import OptionError

if TYPE_CHECKING:
    from music21_rnbert.pipeline.folders import FolderRun


def folder_run(beats: Path | None) -> "FolderRun":
    """A run that names each failure as it happens."""
    from music21_rnbert.pipeline.folders import FolderRun

    if beats:
        raise OptionError("--beats goes with one score, and not with a folder")
    return FolderRun(lambda reason: print(f"error: {with_flags(reason)}", file=sys.stderr))
