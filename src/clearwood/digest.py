"""Fingerprints of code and data, which decide what is rerun and what is recompiled."""

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parent
_DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef)


def code_digest(source: Path) -> str:
    """Hash a Python file with every Clearwood module that it imports, directly or not.

    Comments, docstrings, layout, file times and the place of the checkout do not count.
    """
    hashes: dict[Path, str] = {}
    waiting = [source]
    while waiting:
        if (path := waiting.pop()) not in hashes:
            hashes[path], imported = _parse(path)
            waiting += imported
    return hashlib.sha256("".join(sorted(hashes.values())).encode()).hexdigest()[:16]


def data_digest(path: Path) -> str:
    """Fingerprint a user's file by its bytes, or a folder by the names, sizes and times of its files.

    Reading every photograph would make each run start slowly.
    """
    if path.is_file():
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()[:16]
    listing = [(str(file.relative_to(path)), (s := file.stat()).st_size, s.st_mtime_ns) for file in walk(path)]
    return hashlib.sha256(repr(listing).encode()).hexdigest()[:16]


def walk(folder: Path) -> Iterator[Path]:
    """Yield the files below a folder in name order, through links and without hidden ones."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "__MACOSX")):
            continue
        if path.is_dir():
            yield from walk(path)
        elif path.exists():
            yield path


@cache
def _parse(path: Path) -> tuple[str, list[Path]]:
    tree = ast.parse(path.read_bytes(), path)
    modules: list[str] = []
    for node in ast.walk(tree):
        if isinstance(node, _DOCUMENTED) and ast.get_docstring(node) is not None:
            del node.body[0]
        elif isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            parent = path.parents[node.level - 1].relative_to(PACKAGE.parent).parts if node.level else ()
            module = ".".join([*parent, *filter(None, [node.module])])
            modules += [module, *(f"{module}.{alias.name}" for alias in node.names)]
    files = [PACKAGE.parent / f"{name.replace('.', '/')}.py" for name in modules if name.startswith("clearwood.")]
    return hashlib.sha256(ast.dump(tree).encode()).hexdigest(), [file for file in files if file.exists()]
