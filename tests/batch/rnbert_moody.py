"""A plugin whose format misbehaves as a score's title tells it to."""

import os
import time
from pathlib import Path

from music21_rnbert import Format, hookimpl

HERE = Path(__file__).parent


def write(analyses, losses):
    [analysis] = analyses
    mood = analysis.title
    is_first_time = not (HERE / mood).exists()
    (HERE / f"{mood}.draft").write_text(f"{os.getpid()} {os.getppid()}")
    (HERE / f"{mood}.draft").replace(HERE / mood)
    print("libraries print things", flush=True)
    if mood == "crash" or (mood == "unlucky" and is_first_time):
        os.kill(os.getpid(), 9)
    if mood == "hang" or (mood == "stall" and is_first_time):
        time.sleep(3600)
    if mood == "bug":
        raise KeyError("oops")
    return " ".join(label.figure for label in analysis) + "\n"


@hookimpl
def rnbert_formats():
    return [Format("moody", (".moody",), write=write)]
