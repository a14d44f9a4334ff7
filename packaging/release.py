"""Makes a release: sets the repository's address and the version everywhere, commits, tags and pushes.

The tag starts .github/workflows/release.yml, which builds and publishes.
"""

import argparse
import re
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
#: Samples of what earlier releases wrote, which must stay as they are.
FROZEN = "tests/formats"
UNRELEASED = re.compile(r"<!-- unreleased -->.*?<!-- /unreleased -->\n*", re.DOTALL)


def git(*args: str) -> str:
    done = subprocess.run(["git", *args], cwd=ROOT, capture_output=True, text=True)
    if done.returncode not in (0, 1) or done.returncode and args[0] != "grep":
        sys.exit(f"error: git {args[0]} failed: {done.stderr.strip()}")
    return done.stdout


def replace(name: str, pattern: str | re.Pattern[str], new: str) -> None:
    path = ROOT / name
    path.write_bytes(re.sub(pattern, new, path.read_bytes().decode()).encode())


def prepare(old_repository: str, repository: str, version: str) -> None:
    address = re.escape(old_repository)
    for name in git("grep", "-lF", old_repository, "--", f":!{FROZEN}").splitlines():
        replace(name, UNRELEASED, "")
        replace(name, rf"{address}@(main|v\d[\w.-]*)", f"{repository}@v{version}")
        replace(name, address, repository)
    for name in ("Cargo.toml", "Cargo.lock"):
        replace(name, r'(name = "mcpcheck"\nversion = )".*"', rf'\1"{version}"')
    for name in git("ls-files", "plugin/*/plugin.json").splitlines():
        replace(name, r'"version": ".*"', f'"version": "{version}"')
    replace("CHANGELOG.md", UNRELEASED, "")
    replace("CHANGELOG.md", "## Unreleased\n", f"## {version}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", help="on GitHub, such as octo/mcpcheck")
    parser.add_argument("version", help="such as 0.1.0")
    parser.add_argument("--no-push", action="store_true", help="only commit and tag")
    args = parser.parse_args()
    tag = f"v{args.version}"
    if not re.fullmatch(r"[\w.-]+/[\w.-]+", args.repository):
        parser.error("give the repository as ACCOUNT/NAME")
    if not re.fullmatch(r"\d+\.\d+\.\d+(-[a-z]+\.\d+)?", args.version):
        parser.error("give the version as 1.2.3 or 1.2.3-rc.1")
    if git("status", "--porcelain"):
        parser.error("commit or remove your changes first")
    if git("tag", "--list", tag):
        parser.error(f"the tag {tag} exists already")
    crate = tomllib.loads((ROOT / "Cargo.toml").read_text(encoding="utf-8"))["package"]
    old_repository = crate["repository"].removeprefix("https://github.com/")
    prepare(old_repository, args.repository, args.version)
    git("commit", "--all", "--allow-empty", f"--message=Release {args.version}")
    git("tag", "--annotate", tag, f"--message=mcpcheck {args.version}")
    push = ["push", "--atomic", "origin", "HEAD", tag]
    if args.no_push:
        print(f"Tagged {tag}. To publish it: git {' '.join(push)}")
    else:
        git(*push)
        print(f"Pushed {tag}. See https://github.com/{args.repository}/actions")


if __name__ == "__main__":
    main()
