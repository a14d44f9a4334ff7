"""Say how often the score prefers the server that the labels call the better of a pair.

    python3 bench/pairs.py BINARY LISTINGS [HALF]

Each pair of labels-pairs.tsv was labelled twice, and counts only if the two labels agree.
The costs were fitted on the `fit` pairs: name that half while you tune. A tie counts as a miss.
"""

import csv
import sys
from pathlib import Path

from ecosystem import reports

LABELS = Path(__file__).with_name("labels-pairs.tsv")


def main() -> None:
    binary, folder = Path(sys.argv[1]), Path(sys.argv[2])
    with LABELS.open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    print("| Half | Pairs | Labels agree | Score agrees | Tie | Agreement |")
    print("| --- | --: | --: | --: | --: | --: |")
    for half in sys.argv[3:] or ("fit", "test"):
        pairs = [row for row in rows if row["half"] == half]
        settled = [row for row in pairs if row["first"] == row["second"]]
        paths = [folder / f"{row[side]}.json" for row in settled for side in "ab"]
        scores = {name: own["overall"] for name, own in reports(binary, paths).items()}
        leads = [
            (scores[row["a"]] - scores[row["b"]]) * (1 if row["first"] == "a" else -1)
            for row in settled
        ]
        agree = sum(lead > 0 for lead in leads)
        cells = [half, len(pairs), len(leads), agree, leads.count(0)]
        print("|", " | ".join(map(str, cells)), f"| {agree / len(leads):.0%} |")


if __name__ == "__main__":
    main()
