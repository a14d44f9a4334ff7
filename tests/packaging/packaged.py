"""`mcpcheck --packaged` on an npm package and a wheel that have no dependencies, so it needs no network.

python3 tests/packaging/packaged.py BINARY
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

BINARY = Path(sys.argv[1]).resolve()
SERVER = (Path(__file__).parents[1] / "servers/project.py").read_text()
SCRIPT = """#!/usr/bin/env node
if (!process.env.SHOP_KEY || process.argv[2] !== "stdio") process.exit(9);
require("child_process").spawn("python3", ["-c", "import shop; shop.stdio()"], { cwd: __dirname, stdio: "inherit" });
"""
# A build backend that packs the files which `include` names.
BACKEND = """
import tarfile, tomllib, zipfile
from pathlib import Path

def build_sdist(folder, config_settings=None):
    with tarfile.open(Path(folder, "shop-1.tar.gz"), "w:gz") as archive:
        archive.add(".", "shop-1")
    return "shop-1.tar.gz"

def build_wheel(folder, config_settings=None, metadata_directory=None):
    with zipfile.ZipFile(Path(folder, "shop-1-py3-none-any.whl"), "w") as wheel:
        for name in tomllib.loads(Path("pyproject.toml").read_text())["tool"]["shop"]["include"]:
            wheel.write(name)
        for name, text in {
            "METADATA": "Metadata-Version: 2.1\\nName: shop\\nVersion: 1\\n",
            "WHEEL": "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n",
            "entry_points.txt": "[console_scripts]\\nshop = shop:stdio\\n",
            "RECORD": "",
        }.items():
            wheel.writestr(f"shop-1.dist-info/{name}", text)
    return "shop-1-py3-none-any.whl"
"""


def audit(files, *flags):
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).parent.mkdir(exist_ok=True)
            Path(folder, name).write_text(
                text if isinstance(text, str) else json.dumps(text)
            )
        done = subprocess.run(
            [BINARY, "--json", "--no-probes", *flags],
            cwd=folder,
            capture_output=True,
            text=True,
        )
        assert done.stdout, done.stderr
        assert not {*Path(folder).glob("*.tgz"), *Path(folder).glob("*.whl")}
    found = json.loads(done.stdout)["findings"]
    rules = (
        "connect-failed",
        "invalid-manifest",
        "manifest-mismatch",
        "version-mismatch",
    )
    alarms = [own for own in found if own["id"] in rules]
    return done.returncode, "\n".join(
        f"{own['title']} {own.get('evidence', '')}" for own in alarms
    )


def npm(files, version="1.0.0", script=SCRIPT, variable="SHOP_KEY"):
    package = {
        "name": "@a/shop",
        "version": version,
        "bin": "dist/main.js",
        "files": files,
        "mcpName": "io.a/shop",
    }
    entry = {
        "registryType": "npm",
        "identifier": "@a/shop",
        "version": "1.0.0",
        "transport": {"type": "stdio"},
        "packageArguments": [{"type": "positional", "value": "stdio"}],
        "environmentVariables": [
            {"name": "SHOP_KEY", "isRequired": True},
            {"name": variable},
        ],
    }
    manifest = {
        "name": "io.a/shop",
        "description": "A shop.",
        "version": "1.0.0",
        "packages": [entry],
    }
    server = SERVER.replace('"version": "1"', '"version": "1.0.0"')
    return {
        "package.json": package,
        "server.json": manifest,
        "dist/main.js": script,
        "dist/shop.py": server,
    }


def wheel(include):
    project = (
        '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
        '[project]\nname = "shop"\nversion = "1"\nscripts = { shop = "shop:stdio" }\n'
        f"[tool.shop]\ninclude = {include}\n"
    )
    return {
        "pyproject.toml": project,
        "backend.py": BACKEND,
        "shop.py": f"import helper\n{SERVER}",
        "helper.py": "",
    }


for files, flag, code, expected in [
    (npm(["dist"]), "--packaged", 0, ""),
    (npm(["dist"]), "server.json", 0, ""),
    (npm(["src"]), "--packaged", 1, "No module named 'shop'"),
    (npm(["dist"], script=SCRIPT[2:]), "--packaged", 1, "#!/usr/bin/env node"),
    (npm(["dist"], version="1.1.0"), "--packaged", 0, "`serverInfo` says `1.0.0`"),
    (
        npm(["dist"], version="1.1.0"),
        "--packaged",
        0,
        "`server.json` has the version `1.0.0`",
    ),
    (npm(["dist"], variable="SHOP_PORT"), "--packaged", 0, "sets `SHOP_PORT`"),
    (wheel(["shop.py", "helper.py"]), "--packaged", 0, ""),
    (wheel(["shop.py"]), "--packaged", 1, "No module named 'helper'"),
]:
    status, alarms = audit(files, flag)
    assert status == code and (expected in alarms if expected else not alarms), (
        expected,
        alarms,
    )
