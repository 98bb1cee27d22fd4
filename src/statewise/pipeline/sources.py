"""Which source files a workflow script depends on, so that editing one reruns what used it."""

from __future__ import annotations

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parents[1]


def code_digest(script: Path) -> str:
    digest = hashlib.sha256()
    for source in sources_of(script):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:16]


def sources_of(script: Path) -> list[Path]:
    """The package's files that the script imports, directly or not, with their templates."""
    found: set[Path] = set()
    waiting = [script]
    while waiting:
        new = set(_imported_files(waiting.pop())) - found
        found |= new
        waiting.extend(new)
    templates = {file for folder in {file.parent for file in found} for file in folder.glob("templates/*")}
    return sorted(found | templates)


@cache
def _imported_files(file: Path) -> list[Path]:
    try:
        tree = ast.parse(file.read_bytes())
    except SyntaxError:
        return []  # the job that imports it fails, and its log says where
    return [path for module in _imported_names(tree) if (path := _file_of(module)) is not None]


def _imported_names(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            # `from package import module` does not use the rest of the package
            for alias in node.names:
                module = f"{node.module}.{alias.name}"
                yield module if _file_of(module) else node.module


def _file_of(module: str) -> Path | None:
    root, *parts = module.split(".")
    if root != PACKAGE.name:
        return None
    # The root names everything lazily, plots included. Code that imports it computes through the API.
    path = PACKAGE.joinpath(*parts or ["api"])
    return next((file for file in (path.with_suffix(".py"), path / "__init__.py") if file.is_file()), None)
