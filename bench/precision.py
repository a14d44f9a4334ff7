"""Draw a seeded sample of warnings and errors to label, and tally the labels.

python3 bench/precision.py sample BINARY LISTINGS --seed 2 > sample.jsonl
python3 bench/precision.py tally bench/labels-held-out.tsv
"""

import argparse
import csv
import json
import random
import subprocess
from collections import Counter, defaultdict
from itertools import zip_longest
from pathlib import Path
from typing import Any, TypeVar

Json = dict[str, Any]
T = TypeVar("T")


def interleave(groups: list[list[T]]) -> list[T]:
    """One from each group in turn, so that no large group crowds out the others."""
    return [item for row in zip_longest(*groups) for item in row if item is not None]


def sample(args: argparse.Namespace) -> None:
    found: dict[str, dict[str, list[Json]]] = defaultdict(lambda: defaultdict(list))
    for path in sorted(args.listings.glob("*.json")):
        command = [args.binary, path, "--json"]
        run = subprocess.run(command, capture_output=True, check=False)
        for finding in json.loads(run.stdout)["findings"]:
            if (
                finding["severity"] != "info"
                and finding["id"] not in args.without
                and finding.get("preview", False) == args.preview
            ):
                found[finding["id"]][path.stem].append({"server": path.stem, **finding})
    draw = random.Random(args.seed)
    by_rule = [
        interleave([draw.sample(own, len(own)) for own in servers.values()])
        for _, servers in sorted(found.items())
    ]
    for finding in interleave(by_rule)[: args.size]:
        print(json.dumps(finding, ensure_ascii=False))


def tally(labels: Path) -> None:
    with labels.open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    total = Counter(row["rule"] for row in rows)
    true = Counter(row["rule"] for row in rows if row["label"] == "true")
    print("| Rule | True | Labelled | Precision |\n| --- | --: | --: | --: |")
    for rule, count in sorted(total.items()):
        print(f"| `{rule}` | {true[rule]} | {count} | {true[rule] / count:.0%} |")
    print(f"| All | {true.total()} | {len(rows)} | {true.total() / len(rows):.1%} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    draw = commands.add_parser("sample")
    draw.add_argument("binary", type=Path)
    draw.add_argument("listings", type=Path, help="a folder of saved listings")
    draw.add_argument("--seed", type=int, required=True)
    draw.add_argument("--size", type=int, default=200)
    draw.add_argument(
        "--without",
        action="append",
        default=[],
        metavar="RULE",
        help="leave out this rule's findings; repeatable",
    )
    draw.add_argument(
        "--preview",
        action="store_true",
        help="draw from the rules in preview, and not from those that count",
    )
    commands.add_parser("tally").add_argument("labels", type=Path)
    args = parser.parse_args()
    if args.command == "sample":
        sample(args)
    else:
        tally(args.labels)


if __name__ == "__main__":
    main()
