import hashlib
import io
import os
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from clearwood.digest import data_digest
from clearwood.downloads import fetch
from clearwood.errors import InputError
from clearwood.published import SOURCES, Source


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if self.server.resumes else 0
        self.server.starts.append(start)
        body = self.server.body[start:]
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if self.server.breaks else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        running.url, running.starts = f"http://127.0.0.1:{running.server_port}/data", []
        running.body, running.resumes, running.breaks = os.urandom(500_000), True, False
        threading.Thread(target=running.serve_forever, args=[0.01]).start()
        yield running
        running.shutdown()


def archive(*names):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w:gz") as tar:
        for name in names:
            member = tarfile.TarInfo(name)
            member.size = 2
            tar.addfile(member, io.BytesIO(b"ok"))
    return stream.getvalue()


@pytest.mark.parametrize("resumes", [True, False])
def test_a_broken_download_is_finished_by_the_next(server, tmp_path, resumes):
    source = Source(server.url, f"sha256:{hashlib.sha256(server.body).hexdigest()}")
    server.breaks, server.resumes = True, resumes
    with pytest.raises(InputError, match="Run again to resume"):
        fetch(source, tmp_path / "file")
    assert not (tmp_path / "file").exists()
    server.breaks = False
    fetch(source, tmp_path / "file")
    assert (tmp_path / "file").read_bytes() == server.body
    assert (server.starts[1] > 0) == resumes


def test_a_wrong_checksum_leaves_nothing(server, tmp_path):
    with pytest.raises(InputError, match="checksum"):
        fetch(Source(server.url, "md5:" + "0" * 32), tmp_path / "file")
    assert not list(tmp_path.iterdir())


def test_one_folder_of_an_archive_is_kept_and_checked(server, tmp_path):
    server.body = archive("repo/data/a.txt", "repo/code/b.txt")
    fetch(Source(server.url, member="repo/data"), tmp_path / "set")
    assert [path.name for path in tmp_path.rglob("*")] == ["set", "a.txt"]
    fetch(Source(server.url, member="repo/data", contents=data_digest(tmp_path / "set")), tmp_path / "again")
    with pytest.raises(InputError, match="checksum"):
        fetch(Source(server.url, member="repo/code", contents=data_digest(tmp_path / "set")), tmp_path / "other")


@pytest.mark.parametrize("names", [["data/../../outside.txt"], ["elsewhere/a.txt"]])
def test_an_unsafe_or_unexpected_archive_is_refused(server, tmp_path, names):
    server.body = archive(*names)
    with pytest.raises(InputError, match="discarded"):
        fetch(Source(server.url, member="data"), tmp_path / "set")
    assert not list(tmp_path.iterdir())


def test_the_croatian_checksum_is_the_real_files(shared):
    assert (
        SOURCES["croatia"].checksum
        == f"sha256:{hashlib.sha256((shared / 'data/croatia/stfdf.rda').read_bytes()).hexdigest()}"
    )
