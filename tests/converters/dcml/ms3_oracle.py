"""Print as JSON what ms3 makes of the labels in some DCML tables.

ms3 is under the GPL, so this runs as a program of its own, with an interpreter that has ms3.
"""

import json
import logging
import sys

import ms3
from ms3.expand_dcml import expand_labels

PLACES = ["mc", "mn", "mc_onset", "mn_onset", "timesig", "staff", "voice", "volta", "label"]


class Complaints(logging.Handler):
    def __init__(self):
        super().__init__(logging.WARNING)
        self.messages = []

    def emit(self, record):
        self.messages.append(record.getMessage())


def expanded(path):
    logger, complaints = logging.Logger("oracle"), Complaints()
    logger.addHandler(complaints)
    table = ms3.load_tsv(path)
    labels = table[[column for column in PLACES if column in table]]
    result = expand_labels(labels, column="label", propagate=True, chord_tones=True, logger=logger)
    rows = result.drop(columns=["mc_onset", "mn_onset"]).astype(object).to_json(orient="records")
    return {"rows": json.loads(rows), "complaints": complaints.messages}


if __name__ == "__main__":
    print(json.dumps([expanded(path) for path in sys.argv[1:]]))
