"""Assembles the npm packages from the release archives: one folder each, ready for `npm pack`."""

import argparse
import json
import shutil
import sys
import tarfile
import tomllib
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]


@dataclass(frozen=True)
class Platform:
    triple: str
    os: str
    cpus: tuple[str, ...]

    @property
    def archive(self) -> str:
        return f"mcpcheck-{self.triple}.tar.gz"

    @property
    def package(self) -> str:
        return f"mcpcheck-{self.os}-{self.cpus[0]}"

    @property
    def binary(self) -> str:
        return "mcpcheck.exe" if self.os == "win32" else "mcpcheck"


PLATFORMS = (
    Platform("x86_64-unknown-linux-gnu", "linux", ("x64",)),
    Platform("aarch64-unknown-linux-gnu", "linux", ("arm64",)),
    Platform("x86_64-apple-darwin", "darwin", ("x64",)),
    Platform("aarch64-apple-darwin", "darwin", ("arm64",)),
    # Windows on Arm emulates x64.
    Platform("x86_64-pc-windows-msvc", "win32", ("x64", "arm64")),
)


def read_binary(archives: Path, platform: Platform) -> bytes:
    path = archives / platform.archive
    try:
        with tarfile.open(path, "r:gz") as archive:
            member = archive.extractfile(platform.binary)
            if member is not None:
                return member.read()
    except KeyError:
        pass
    except (OSError, EOFError, tarfile.TarError) as error:
        sys.exit(f"error: cannot read {path}: {error}")
    sys.exit(f"error: {path} has no file {platform.binary} at its top level")


def write_package(
    folder: Path, fields: dict[str, object], program: str, content: bytes
) -> None:
    folder.mkdir(parents=True)
    manifest = json.dumps({"name": folder.name, **fields}, indent=2)
    (folder / "package.json").write_text(manifest + "\n", encoding="utf-8")
    (folder / program).write_bytes(content)
    (folder / program).chmod(0o755)
    shutil.copy(ROOT / "LICENSE", folder)


def assemble(archives: Path, out: Path) -> None:
    crate = tomllib.loads((ROOT / "Cargo.toml").read_text(encoding="utf-8"))["package"]
    # A platform whose build failed is left out, so that it does not hold back the others.
    built = [own for own in PLATFORMS if (archives / own.archive).exists()] or PLATFORMS
    binaries = {platform: read_binary(archives, platform) for platform in built}
    common: dict[str, object] = {
        "version": crate["version"],
        "license": crate["license"],
        "homepage": crate["repository"],
        "repository": {"type": "git", "url": f"git+{crate['repository']}.git"},
    }

    for platform, content in binaries.items():
        fields = common | {
            "description": f"The mcpcheck binary for {platform.triple}.",
            "os": [platform.os],
            "cpu": platform.cpus,
            "preferUnplugged": True,
        }
        if platform.os == "linux":
            fields["libc"] = ["glibc"]
        write_package(out / platform.package, fields, platform.binary, content)

    fields = common | {
        "description": crate["description"],
        "keywords": crate["keywords"],
        "type": "commonjs",
        "bin": {"mcpcheck": "launcher.js"},
        "engines": {"node": ">=18"},
        "optionalDependencies": {
            platform.package: crate["version"] for platform in built
        },
        # The launcher looks itself up here.
        "binaries": {
            f"{platform.os}-{cpu}": f"{platform.package}/{platform.binary}"
            for platform in built
            for cpu in platform.cpus
        },
    }
    write_package(
        out / "mcpcheck", fields, "launcher.js", (HERE / "launcher.js").read_bytes()
    )
    if (readme := ROOT / crate["readme"]).is_file():
        shutil.copy(readme, out / "mcpcheck")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "archives", type=Path, help="the folder with the mcpcheck-*.tar.gz"
    )
    parser.add_argument("out", type=Path, help="the folder to create")
    args = parser.parse_args()
    if args.out.exists():
        parser.error(f"{args.out} exists already")
    assemble(args.archives, args.out)


if __name__ == "__main__":
    main()
