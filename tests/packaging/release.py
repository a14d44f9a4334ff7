"""Makes two releases in a copy of the repository, with a folder as its remote."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

with tempfile.TemporaryDirectory() as folder:
    copy = Path(folder, "copy")

    def run(*command, cwd=copy, code=0):
        done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout + done.stderr

    for name in run("git", "ls-files", cwd=ROOT).splitlines():
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, copy / name)
    run("git", "init", "--bare", "../remote")
    run("git", "init")
    run("git", "remote", "add", "origin", "../remote")
    run("git", "config", "user.name", "test")
    run("git", "config", "user.email", "test@test.invalid")
    release = [sys.executable, "packaging/release.py", "kite/mcpcheck"]
    assert "commit or remove" in run(*release, "8.0.0", code=2)
    run("git", "add", "--all")
    run("git", "commit", "--message=Start")
    for version in ("8.0.0", "8.1.0"):
        run(*release, version)
        assert f"v{version}" in run("git", "ls-remote", "--tags")
        readme = (copy / "README.md").read_text()
        assert f"kite/mcpcheck@v{version}" in readme and "no published" not in readme
        assert f'"mcpcheck"\nversion = "{version}"' in (copy / "Cargo.lock").read_text()
    run("git", "grep", "OWNER" + "/mcpcheck", "--", ":!tests/formats", code=1)
    assert "exists already" in run(*release, "8.1.0", code=2)
