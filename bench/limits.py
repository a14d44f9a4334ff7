"""Audit a server just under and just over each limit, with memory and time capped.

python3 bench/limits.py BINARY
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SERVER = Path(__file__).resolve().parents[1] / "tests/servers/excess.py"
LIMITS = ("message", "listing", "entries", "pages", "values", "depth")
PROBED = {
    "patterns": "1,000 parameters with distinct Unicode patterns",
    "results": "30 results of 9 MB",
}
MEMORY_BYTES = 2 << 30
CPU_SECONDS = 60


def cap() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))


def measure(binary: Path, limit: str, side: str) -> str:
    command = [str(binary), "--json", "--", sys.executable, str(SERVER), limit, side]
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as output:
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, cwd=folder, preexec_fn=cap)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in (0, 1):
            sys.exit(f"{limit}, {side}: exit {process.returncode}")
        output.seek(0)
        rules = {finding["id"] for finding in json.load(output)["findings"]}
    if rules.isdisjoint({"limit-exceeded", "pagination-loop"}) == (side == "over"):
        sys.exit(f"{limit}, {side}: {sorted(rules)}")
    return f"{seconds:.1f} s, {usage.ru_maxrss / 1024:.0f} MB"


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    binary = Path(sys.argv[1]).resolve()
    print("| Limit | Just under | Over |\n| --- | --: | --: |")
    for limit in LIMITS:
        cells = (measure(binary, limit, side) for side in ("under", "over"))
        print(f"| {limit} | {' | '.join(cells)} |", flush=True)
    print("\n| Probes | Time and memory |\n| --- | --: |")
    for case, label in PROBED.items():
        print(f"| {label} | {measure(binary, case, 'under')} |", flush=True)


if __name__ == "__main__":
    main()
