"""Which code a job uses, so that editing it reruns that job and no other.

Inside `statewise_studies` a job uses single definitions, so that a study's figures can share a file with its fits.
Outside, it uses whole files.
"""

from __future__ import annotations

import ast
import hashlib
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).parents[2]
_STUDIES = "statewise_studies"
# The engine imports these inside the functions that read a file or draw, which no fit calls.
_OPTIONAL = ("statewise.readers", "statewise.reporting", "statewise.plot")

Piece = tuple[str, str | None]  # a module, and one of its names or None for all of it


def code_digest(*roots: Callable[..., Any] | str) -> str:
    """Of these functions or modules, and of all that they use."""
    digest = hashlib.sha256()
    for module, name in sorted(pieces_used(*roots), key=str):
        digest.update(_text(module, name))
    return digest.hexdigest()[:16]


def pieces_used(*roots: Callable[..., Any] | str) -> set[Piece]:
    found: set[Piece] = set()
    waiting = [piece for root in roots for piece in _pieces_of(root)]
    while waiting:
        if (piece := waiting.pop()) not in found and _file_of(piece[0]):
            found.add(piece)
            waiting.extend(_uses(*piece))
    return found


def _pieces_of(root: Any) -> list[Piece]:
    if isinstance(root, str):
        return [(root, None)]
    if isinstance(root, partial):
        raise TypeError(f"A study's stage must be a plain function, with its choices in the case's settings: {root}")
    return [_piece(root.__module__, root.__qualname__.partition(".")[0])]


def _piece(module: str, name: str) -> Piece:
    if _file_of(f"{module}.{name}"):  # `from package import module` does not use the rest of the package
        return f"{module}.{name}", None
    return module, name if module.startswith(_STUDIES) and name in _definitions(module) else None


@cache
def _uses(module: str, name: str | None) -> list[Piece]:
    if name is None:
        eager = _tree(module).body
        return [
            piece
            for node in ast.walk(_tree(module))
            for _, piece in _imported(node)
            if node in eager or module.startswith((_STUDIES, *_OPTIONAL)) or not piece[0].startswith(_OPTIONAL)
        ]
    used: list[Piece] = []
    for statement in _definitions(module)[name]:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            used += [piece for bound, piece in _imported(statement) if bound == name]
            continue
        for node in ast.walk(statement):
            used += [piece for _, piece in _imported(node)]
            if isinstance(node, ast.Name) and node.id in _definitions(module):
                used.append((module, node.id))
    return used


def _imported(node: ast.AST) -> Iterator[tuple[str, Piece]]:
    """Each name that an import binds, and what it stands for."""
    if isinstance(node, ast.Import):
        yield from ((alias.asname or alias.name.partition(".")[0], (alias.name, None)) for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and node.module:
        yield from ((alias.asname or alias.name, _piece(node.module, alias.name)) for alias in node.names)


@cache
def _definitions(module: str) -> dict[str, list[ast.stmt]]:
    """The module's top-level statements, by the names that they bind."""
    definitions: dict[str, list[ast.stmt]] = {}
    for statement in _tree(module).body:
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            names = [statement.name]
        elif isinstance(statement, ast.Import | ast.ImportFrom):
            names = [alias.asname or alias.name.partition(".")[0] for alias in statement.names]
        else:
            names = list(_assigned(statement))
        for name in names:
            definitions.setdefault(name, []).append(statement)
    return definitions


def _assigned(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    elif not isinstance(node, ast.comprehension):  # whose variables are its own
        for child in ast.iter_child_nodes(node):
            yield from _assigned(child)


@cache
def _text(module: str, name: str | None) -> bytes:
    file = _file_of(module)
    assert file
    if name is None:
        return b"".join(path.read_bytes() for path in (file, *sorted(file.parent.glob("templates/*"))))
    statements = [s for s in _definitions(module)[name] if not isinstance(s, ast.Import | ast.ImportFrom)]
    return "\n".join(map(ast.unparse, statements)).encode()


@cache
def _tree(module: str) -> ast.Module:
    file = _file_of(module)
    try:
        return ast.parse(file.read_bytes() if file else "")
    except SyntaxError:
        return ast.parse("")  # the job that imports it fails, and its log says where


@cache
def _file_of(module: str) -> Path | None:
    root, *parts = module.split(".")
    if root not in ("statewise", _STUDIES):
        return None
    # The root names everything lazily, plots included. Code that imports it computes through the API.
    path = PACKAGE.joinpath(root, *parts or ["api"])
    return next((file for file in (path.with_suffix(".py"), path / "__init__.py") if file.is_file()), None)
