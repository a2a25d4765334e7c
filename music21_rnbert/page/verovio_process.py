"""Verovio as a program of its own: a JSON request comes in, and a file of JSON texts goes out.

It is C++ that some scores crash, and it prints as it reads. Neither must reach the user's session.
"""

import json
import sys
from pathlib import Path

import verovio


def _main(answer: Path) -> None:
    request = json.load(sys.stdin)
    toolkit = verovio.toolkit()
    toolkit.setOptions(request["options"])
    if not toolkit.loadData(request["data"]):
        sys.exit("the notation was not understood")
    if request["to"] == "mei":
        texts = [toolkit.getMEI()]
    else:
        texts = [toolkit.renderToSVG(page + 1) for page in range(toolkit.getPageCount())]
    answer.write_text(json.dumps(texts), encoding="ascii")


if __name__ == "__main__":
    _main(Path(sys.argv[1]))
