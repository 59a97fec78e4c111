"""Fetch published data: resumed after a break, checked, and unpacked inside its own folder."""

import hashlib
import logging
import shutil
import tarfile
from pathlib import Path

import requests

from clearwood.digest import data_digest
from clearwood.errors import InputError
from clearwood.parallel import progress
from clearwood.published import Source

logger = logging.getLogger(__name__)


def fetch(source: Source, target: Path) -> None:
    """Make `target` the checked file, or the unpacked folder. It appears only when it is whole."""
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}.download")
    _download(source.url, partial)
    try:
        algorithm, _, expected = (source.checksum or "sha256:").partition(":")
        with partial.open("rb") as stream:
            actual = hashlib.file_digest(stream, algorithm).hexdigest()
        logger.info("%s has %s %s", source.url, algorithm, actual)
        _verify(source.url, actual, expected)
        if source.member is None:
            partial.replace(target)
        else:
            _unpack(source, partial, target)
    except InputError:
        partial.unlink()
        raise
    partial.unlink(missing_ok=True)


def _verify(url: str, actual: str, expected: str) -> None:
    if not actual.startswith(expected):
        raise InputError(
            f"{url} has checksum {actual}, not {expected}, so it was discarded. "
            "Run again, or get the data yourself and give its `path`."
        )


def _download(url: str, partial: Path) -> None:
    have = partial.stat().st_size if partial.exists() else 0
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={have}-"} if have else {})
    try:
        with requests.get(url, headers=headers, stream=True, timeout=60) as response:
            if response.status_code == requests.codes.range_not_satisfiable:
                return
            response.raise_for_status()
            resumed = response.status_code == requests.codes.partial_content
            size = int(response.headers.get("Content-Length", 0)) or None
            bar = progress(None, "Downloading", total=size, unit="B", unit_scale=True)
            with partial.open("ab" if resumed else "wb") as stream, bar:
                for block in response.iter_content(1 << 16):
                    bar.update(stream.write(block))
    except requests.RequestException as error:
        raise InputError(
            f"Cannot download {url} ({error}). Run again to resume, or get the data yourself and give its `path`."
        ) from error


def _unpack(source: Source, archive: Path, target: Path) -> None:
    scratch = target.with_name(f".{target.name}.unpacking")
    shutil.rmtree(scratch, ignore_errors=True)
    try:
        with tarfile.open(archive) as tar:
            members = (m for m in tar if m.name.removeprefix("./").startswith(source.member or ""))
            tar.extractall(scratch, members, filter="data")
        kept = scratch / (source.member or "")
        if not kept.is_dir():
            raise tarfile.TarError(f"it has no folder {source.member}")
        if source.contents:
            _verify(source.url, data_digest(kept), source.contents)
        shutil.rmtree(target, ignore_errors=True)
        kept.replace(target)
    except (tarfile.TarError, EOFError) as error:
        raise InputError(f"{source.url} is damaged or unsafe to unpack ({error}), so it was discarded.") from error
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
