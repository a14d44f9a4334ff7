"""Makes certifi name the stand-in's authority, since it heeds no variable.

Inside the sandbox, mcpcheck puts this file first on PYTHONPATH, with ca.pem beside it.
"""

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

HERE = os.path.dirname(__file__)
AUTHORITY = os.path.join(HERE, "ca.pem")


def read_authority() -> str:
    with open(AUTHORITY, encoding="ascii") as file:
        return file.read()


class Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        vars(module).update(where=lambda: AUTHORITY, contents=read_authority)


class Finder:
    @staticmethod
    def find_spec(
        name: str, path: "Sequence[str] | None" = None, target: object = None
    ) -> "ModuleSpec | None":
        spec = PathFinder.find_spec(name, path) if name == "certifi.core" else None
        if spec and spec.origin and isinstance(spec.loader, SourceFileLoader):
            spec.loader = Loader(name, spec.origin)
        return spec


def run_the_next_one() -> None:
    """This file hides any other `sitecustomize`."""
    sys.path[:] = [path for path in sys.path if path != HERE]
    spec = PathFinder.find_spec("sitecustomize")
    if spec and spec.loader:
        module = ModuleType(spec.name)
        module.__file__ = spec.origin
        spec.loader.exec_module(module)


sys.meta_path.insert(0, Finder)
run_the_next_one()
