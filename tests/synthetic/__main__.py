"""Writes labelled events as JSON Lines, for `crossfoot calibrate` and `crossfoot train`."""

import argparse
import json

from tests.synthetic import MISTAKES, labelled_events

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m tests.synthetic", description=__doc__)
    parser.add_argument("count", type=int, help="how many documents")
    parser.add_argument("--seed", type=int, default=0, help="of the first document; the others count on from it")
    parser.add_argument("--mistakes", action="store_true", help="follow each document with its misreadings")
    given = parser.parse_args()
    for event in labelled_events(range(given.seed, given.seed + given.count), MISTAKES if given.mistakes else ()):
        print(json.dumps(event))
