"""Fits data/reading.tsv, the model of what a reader finds unsaid, and prints how it does on held-out servers.

It needs scikit-learn. The features come from the binary, so the two cannot disagree. Each question
is a linear model. Its threshold is the lowest at which enough findings on held-out servers are true.
"""

import argparse
import csv
import json
import re
import subprocess
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Any

from scipy.stats import spearmanr
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import average_precision_score
from sklearn.model_selection import GroupKFold

HERE = Path(__file__).parent
Json = dict[str, Any]
Features = dict[str, float]

#: The columns of the model, each with its mark in guide.md and the share of its findings that must be true.
QUESTIONS = {
    "purpose": ("P", 0.75),
    "result": ("R", 0.9),
    "effect": ("W", 0.7),
    "format": ("F", 0.75),
    "source": ("I", 0.7),
}
#: A word must occur in this many servers to get a weight.
LEAST_SERVERS = 3
#: The share of real tools that may be taken to have another's description.
FALSE_PLACEMENTS = 0.001


@dataclass
class Row:
    server: str
    features: Features
    target: float
    #: Whether a finding would be true.
    is_gap: bool = False


@dataclass
class Labelled:
    server: str
    tool: Json
    first: str
    second: str
    score: float


def table(name: str) -> list[dict[str, str]]:
    with (HERE / name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def features_of(binary: Path, listing: Json) -> list[Json]:
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        json.dump(listing, file)
        file.flush()
        done = subprocess.run(
            [binary, "features", file.name], capture_output=True, check=True
        )
    tools: list[Json] = json.loads(done.stdout)
    return tools


def strength(marks: str, mark: str, argument: str = "") -> int:
    """0 if the mark is absent. One with no strength has 2."""
    for entry in marks.split():
        if not argument and (found := re.fullmatch(rf"{mark}(\d?)", entry)):
            return int(found[1] or 2)
        if argument and entry.startswith(f"{mark}:"):
            for name, _, level in (
                part.partition("=") for part in entry[2:].split(",")
            ):
                if name == argument:
                    return int(level or 2)
    return 0


def written(binary: Path) -> Iterator[Labelled]:
    """The invented servers. They have marks only, so each mark takes ten from a tool's score."""
    servers = defaultdict(list)
    for line in (HERE / "written.jsonl").read_text(encoding="utf-8").splitlines():
        case = json.loads(line)
        servers[case["server"], case["version"]].append(case)
    for (server, _), cases in servers.items():
        tools, marks = [], {case["name"]: case["marks"] for case in cases}
        for case in cases:
            arguments = {
                name: {"type": kind, "description": text}
                for name, (kind, text) in case["arguments"].items()
            }
            schema = {
                "type": "object",
                "properties": arguments,
                "required": list(arguments)[:1],
            }
            tools.append(
                {
                    "name": case["name"],
                    "description": case["description"],
                    "inputSchema": schema,
                }
            )
        for tool in features_of(binary, {"tools": tools}):
            own = marks[tool["name"]]
            yield Labelled(
                server, tool, own, own, 93 - 10 * len(own.strip("-").split())
            )


def rows_of(mark: str, labelled: list[Labelled]) -> Iterator[Row]:
    for own in labelled:
        subjects = own.tool["arguments"] if mark in "FI" else {"": own.tool["tool"]}
        for name, features in subjects.items():
            first, second = (
                strength(marks, mark, name) for marks in (own.first, own.second)
            )
            yield Row(
                own.server,
                features,
                (min(second, 2) + bool(first)) / 3,
                bool(first or second),
            )


def with_arguments(tool: Json) -> Features:
    """As `Reading::of` adds them up."""
    features = defaultdict(float, tool["tool"])
    for argument in tool["arguments"].values():
        for name, value in argument.items():
            features[name] += 0.7 * value / len(tool["arguments"]) ** 0.7
    return features


def fit(rows: list[Row], model: Any) -> Features:
    spread = Counter(
        name
        for _, name in {(row.server, name) for row in rows for name in row.features}
    )
    # A measure is held back less than a word is.
    scale = {
        name: 3 if re.search("#|^has:|^fit:", name) else 1
        for name, n in spread.items()
        if n >= LEAST_SERVERS
    }
    names = DictVectorizer()
    matrix = names.fit_transform(
        {k: v * scale[k] for k, v in row.features.items() if k in scale} for row in rows
    )
    # A large server must not outweigh many small ones.
    sizes = Counter(row.server for row in rows)
    weights = [sizes[row.server] ** -0.5 for row in rows]
    usual = mean(weights)
    model.fit(
        matrix,
        [row.target for row in rows],
        sample_weight=[own / usual for own in weights],
    )
    fitted = zip(names.feature_names_, model.coef_.ravel(), strict=True)
    return {name: weight * scale[name] for name, weight in fitted} | {
        "#bias": float(model.intercept_.sum())
    }


def held_out(rows: list[Row], model: Any) -> list[float]:
    """Each row's value under a model that was fitted without its server."""
    values = [0.0] * len(rows)
    for kept, left in GroupKFold(10).split(rows, groups=[row.server for row in rows]):
        weights = fit([rows[index] for index in kept], model)
        for index in left:
            values[index] = weights["#bias"] + sum(
                v * weights.get(k, 0) for k, v in rows[index].features.items()
            )
    return values


def fit_question(
    name: str, rows: list[Row], precision: float, published: set[str]
) -> Features:
    model = Ridge(alpha=40)
    tried = [
        (value, row)
        for value, row in zip(held_out(rows, model), rows, strict=True)
        if row.server in published
    ]
    tried.sort(key=lambda pair: -pair[0])
    true, best = 0, (1.0, 0, 0)
    for count, (value, row) in enumerate(tried, 1):
        true += row.is_gap
        best = (value, true, count) if true >= precision * count else best
    gaps = [row.is_gap for _, row in tried]
    own = average_precision_score(gaps, [value for value, _ in tried])
    length = average_precision_score(
        gaps, [-r.features.get("#words", r.features.get("#said", 0)) for _, r in tried]
    )
    print(
        f"{name}: {best[1]} of {best[2]} findings true, of {true} gaps; average precision {own:.2f}",
        end="",
    )
    print(f", and {length:.2f} by length")
    return fit(rows, model) | {"#threshold": best[0]}


def fit_score(labelled: list[Labelled], scores: dict[str, float]) -> Features:
    rows = [
        Row(
            t.server,
            with_arguments(t.tool),
            mean([t.score, scores.get(t.server, t.score)]),
        )
        for t in labelled
    ]
    model, by_server = Ridge(alpha=50), defaultdict(list)
    for row, value in zip(rows, held_out(rows, model), strict=True):
        by_server[row.server].append(value)
    rho = spearmanr(
        [mean(by_server[server]) for server in scores], list(scores.values())
    )[0]
    print(f"score: rank correlation {rho:.2f} over {len(scores)} servers")
    return fit(rows, model)


def fit_placement(
    binary: Path, listings: dict[str, Json], labelled: list[Labelled]
) -> Features:
    """The true cases are made by giving each tool its neighbour's description."""
    real = [own for own in labelled if not strength(own.first, "X")]
    rows = [
        Row(own.server, own.tool["placement"], 0)
        for own in real
        if own.tool["placement"]
    ]
    moved = 0
    for server, listing in listings.items():
        tools = listing["tools"][:30]
        texts = [tool.get("description") for tool in tools]
        if len(tools) > 1 and all(texts) and len(set(texts)) == len(texts):
            swapped = [
                tool | {"description": text}
                for tool, text in zip(tools, texts[1:] + texts[:1], strict=True)
            ]
            found = features_of(binary, {"tools": swapped})
            rows += [
                Row(server, tool["placement"], 1) for tool in found if tool["placement"]
            ]
            moved += len(found)
    model = LogisticRegression(max_iter=1000)
    tried = list(zip(held_out(rows, model), rows, strict=True))
    allowed = int(FALSE_PLACEMENTS * len(real))
    threshold = (
        sorted((value for value, row in tried if not row.target), reverse=True)[allowed]
        + 0.01
    )
    caught = sum(value > threshold for value, row in tried if row.target)
    print(
        f"placement: {caught} of {moved} moved descriptions found, and {allowed} of {len(real)} real ones"
    )
    return fit(rows, model) | {"#threshold": threshold}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument(
        "listings", type=Path, help="a folder with the listings that servers.tsv names"
    )
    parser.add_argument(
        "--without",
        type=Path,
        help="a table whose first column names servers to leave out",
    )
    args = parser.parse_args()
    left_out = (
        {line.split("\t")[0] for line in args.without.read_text().splitlines()}
        if args.without
        else set()
    )
    servers = [row for row in table("servers.tsv") if row["slug"] not in left_out]
    scores = {
        row["slug"]: mean([float(row["first"]), float(row["second"])])
        for row in servers
    }
    listings = {
        slug: json.loads((args.listings / f"{slug}.json").read_bytes())
        for slug in scores
    }
    tools = {
        (slug, tool["name"]): tool
        for slug, own in listings.items()
        for tool in features_of(args.binary, own)
    }
    labelled = [
        Labelled(
            row["slug"],
            tools[row["slug"], row["tool"]],
            row["first"],
            row["second"],
            float(row["score"]),
        )
        for row in table("tools.tsv")
        if row["slug"] in scores
    ]
    labelled += written(args.binary)

    columns = {"score": fit_score(labelled, scores)}
    for name, (mark, precision) in QUESTIONS.items():
        columns[name] = fit_question(
            name, list(rows_of(mark, labelled)), precision, set(scores)
        )
    columns["placement"] = fit_placement(args.binary, listings, labelled)
    lines = ["\t".join(["feature", *columns])]
    for feature in sorted(
        {feature for column in columns.values() for feature in column}
    ):
        lines.append(
            "\t".join(
                [
                    feature,
                    *(
                        f"{round(own.get(feature, 0), 3) + 0:g}"
                        for own in columns.values()
                    ),
                ]
            )
        )
    (HERE.parents[1] / "data" / "reading.tsv").write_text(
        "\n".join(lines) + "\n", encoding="utf-8"
    )


if __name__ == "__main__":
    main()
