"""Fingerprints of code and data, which decide what is rerun and what is recompiled."""

import ast
import hashlib
import os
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


def data_digest(path: Path, memo: Path | None = None) -> str:
    """Hash the bytes of a file, or the names and bytes of a folder's files.

    With a `memo` folder, files are read again only when a name, size or time has changed.
    """
    files = {"": path} if path.is_file() else {file.relative_to(path).as_posix(): file for file in walk(path)}
    listing = [
        (str(file.absolute()), (s := file.stat()).st_size, s.st_mtime_ns, s.st_ctime_ns) for file in files.values()
    ]
    note = memo and memo / hashlib.sha256(repr(listing).encode()).hexdigest()
    if note and note.exists() and len(known := note.read_text()) == 64:
        return known
    digest = hashlib.sha256()
    for name, file in files.items():
        with file.open("rb") as stream:
            digest.update(os.fsencode(name) + hashlib.file_digest(stream, "sha256").digest())
    if note:
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_text(digest.hexdigest())
    return digest.hexdigest()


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
