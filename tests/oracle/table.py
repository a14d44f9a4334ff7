"""Writes docs/compatibility.md from tested.toml and compat.toml. With `--print`, prints it."""

import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TESTED, READ = (
    tomllib.loads((ROOT / "src/model" / name).read_text(encoding="utf-8"))
    for name in ("tested.toml", "compat.toml")
)
MARKS = {
    "server": "**all tools**",
    "tool": "the tool",
    "call": "the call",
    "part": "the request",
    "loss": "changed",
    "rewrite": "changed",
}
BASES = {
    "source": "source",
    "docs": "docs",
    "issue": "a report",
    "second-hand": "second-hand",
}


def table(heads, rows):
    lines = [heads, ["---"] * len(heads), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def label(release):
    return f"{release['name']} {release['version']}"


def mark(row, program):
    if program in row.get("untried", []):
        return "not tried"
    hits = (MARKS[reach] for reach, hit in row["hits"].items() if program in hit)
    return next(hits, "·")


def changes():
    for row in TESTED["trial"]:
        for program in row["hits"].get("loss", []) + row["hits"].get("rewrite", []):
            does = row.get("does", {}).get(program) or row["effect"]
            yield [row["what"], f"{label(TESTED['programs'][program])} {does}"]


def read():
    what = {row["fault"]: row["what"] for row in TESTED["trial"]} | READ["what"]
    for row in READ["limit"]:
        basis = f"[{BASES[row['evidence']]}]({row['source']}), {row['date']}"
        basis += ", may be out of date" * row.get("stale", False)
        yield [what[row["fault"]], f"`{row['client']}`", row["effect"], basis]


def habits():
    for row in READ["habit"]:
        links = (f"[{name}]({source})" for name, source in row["senders"].items())
        yield [row["sends"], ", ".join(links)]


programs = TESTED["programs"]
tested = table(
    ["Fault", *map(label, programs.values())],
    [[row["what"], *(mark(row, own) for own in programs)] for row in TESTED["trial"]],
)
PAGE = f"""\
# Who breaks on what

`python3 tests/oracle/table.py` writes this page from the data that mcpcheck's findings use.
[clients.md](clients.md) says how the clients are run.

## Tested

Each program was run on {TESTED["date"]} against a server with one fault. A cell names what was lost,
and a dot means that nothing was. Claude Code, Codex and Gemini CLI talked to a stand-in for the
model's API, so what the real API refuses is under [Read, not run](#read-not-run).

{tested}

Clients also differ within a row. The Python SDK converts `"true"` and `"12"`, and checks neither
base64 nor dates. Codex and the Rust SDK pass over fields that they do not use. A finding names the
programs that refuse the very field.

### What is changed

{table(["Fault", "Change"], changes())}

## Read, not run

{table(["Fault", "Client", "Effect", "Basis"], read())}

## Forms of arguments

These clients were reported to send such values whatever the schema says. A later version may not.

{table(["They send", "Clients"], habits())}
"""

if sys.argv[1:] == ["--print"]:
    sys.stdout.buffer.write(PAGE.encode())
else:
    (ROOT / "docs/compatibility.md").write_bytes(PAGE.encode())
