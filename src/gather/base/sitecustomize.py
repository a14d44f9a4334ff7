"""Makes Python import the base's code where an install leads to the working tree.

mcpcheck puts this file first on the base's PYTHONPATH, with the two roots in a file beside it.
"""

import json
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec, spec_from_file_location
from typing import Any
from urllib.parse import unquote

HERE = os.path.dirname(__file__)
with open(os.path.join(HERE, "roots.json"), encoding="utf-8") as roots:
    HEAD, BASE = json.load(roots)


def moved(path: str) -> str:
    """The base's counterpart of a path to the head's own code. Any other path stays."""
    real = os.path.realpath(path)
    others = (
        BASE,
        HERE,
        os.path.realpath(sys.prefix),
        os.path.realpath(sys.base_prefix),
    )
    if not is_within(real, HEAD) or "site-packages" in real:
        return path
    if any(is_within(real, other) for other in others if not is_within(HEAD, other)):
        return path
    return str(BASE) + real[len(HEAD) :]


def is_within(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(folder.rstrip(os.sep) + os.sep)


def installed_copies() -> "list[str]":
    """The base's source of each package that pip copied from the working tree."""
    found = []
    for folder in filter(os.path.isdir, sys.path):
        for name in os.listdir(folder):
            try:
                with open(
                    os.path.join(folder, name, "direct_url.json"), encoding="utf-8"
                ) as file:
                    source = unquote(json.load(file)["url"]).replace("file://", "", 1)
            except (OSError, ValueError, KeyError):
                continue
            project = moved(source)
            if project != source:
                inner = os.path.join(project, "src")
                found.append(inner if os.path.isdir(inner) else project)
    return found


class Redirect:
    """Moves what the other finders find, as those of editable installs ignore `sys.path`."""

    @classmethod
    def find_spec(
        cls, name: str, path: Any = None, target: Any = None
    ) -> "ModuleSpec | None":
        for finder in sys.meta_path:
            find = None if finder is cls else getattr(finder, "find_spec", None)
            spec: ModuleSpec | None = find(name, path, target) if find else None
            if spec is None:
                continue
            origin = (
                moved(spec.origin) if spec.origin and spec.has_location else spec.origin
            )
            if origin is None or origin == spec.origin:
                return spec
            if not os.path.exists(origin):
                raise ModuleNotFoundError(
                    f"No module named {name!r} in the base", name=name
                )
            return spec_from_file_location(name, origin)
        return None


def run_the_usual_one() -> None:
    """This file hides any other `sitecustomize`."""
    spec = PathFinder.find_spec(
        "sitecustomize", [path for path in sys.path if path != HERE]
    )
    if spec and spec.loader:
        spec.loader.exec_module(module_from_spec(spec))


sys.path[:] = installed_copies() + [moved(path) if path else path for path in sys.path]
sys.meta_path.insert(0, Redirect)
run_the_usual_one()
