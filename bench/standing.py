"""Print the table of src/judge/percentiles.rs from folders of published listings.

python3 bench/standing.py BINARY LISTINGS...
"""

import statistics
import sys
from pathlib import Path

from ecosystem import listings, reports


def cuts(values: list[int]) -> list[int]:
    """The values at 5%, 10% and so on to 95%."""
    return [round(cut) for cut in statistics.quantiles(values, n=20)]


def main() -> None:
    paths = listings([Path(folder) for folder in sys.argv[2:]])
    found = [r for r in reports(Path(sys.argv[1]), paths).values() if r["toolCount"]]
    per_tool = [report["toolsListTokens"] // report["toolCount"] for report in found]
    in_all = [report["toolsListTokens"] for report in found]
    print(f"const SERVERS: usize = {len(found)};")
    print(f"const TOKENS_PER_TOOL: [usize; 19] = {cuts(per_tool)};")
    print(f"const TOKENS: [usize; 19] = {cuts(in_all)};")


if __name__ == "__main__":
    main()
