import hashlib
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from crossfoot.errors import CrossfootError
from crossfoot.local import java

CONTENT = b"the pinned jar"
JAR = java.Jar("org.example", "tiny", "1.0", hashlib.sha256(CONTENT).hexdigest())


@pytest.fixture
def published(tmp_path, monkeypatch):
    """Where a Maven repository on loopback keeps the only jar that is pinned."""
    folder = tmp_path / "maven/org/example/tiny/1.0"
    folder.mkdir(parents=True)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "maven")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("CROSSFOOT_MAVEN_MIRROR", f"http://user:secret@127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("CROSSFOOT_CACHE_DIR", str(tmp_path / "cache"))
        monkeypatch.setattr(java, "JARS", (JAR,))
        yield folder / JAR.name
        server.shutdown()


def test_a_jar_is_downloaded_once(published):
    published.write_bytes(CONTENT)
    first = java.classpath()
    published.unlink()
    assert java.classpath() == first == str(JAR.cached)
    assert list(java.cache_dir().iterdir()) == [JAR.cached]


def test_a_damaged_jar_in_the_cache_is_replaced(published):
    published.write_bytes(CONTENT)
    java.classpath()
    JAR.cached.write_bytes(CONTENT[:5])
    java.classpath()
    assert JAR.cached.read_bytes() == CONTENT


def test_a_jar_that_is_not_the_pinned_one_never_enters_the_cache(published):
    published.write_bytes(b"something else")
    with pytest.raises(CrossfootError, match="pinned checksum"):
        java.classpath()
    assert list(java.cache_dir().iterdir()) == []


def test_a_failed_download_names_the_jar_and_not_the_mirrors_password(published):
    with pytest.raises(CrossfootError, match=r"cannot download tiny-1\.0\.jar") as failure:
        java.classpath()
    assert "secret" not in str(failure.value)


def test_a_missing_extra_is_named(published, monkeypatch):
    monkeypatch.setitem(sys.modules, "jgo", None)
    with pytest.raises(CrossfootError, match='needs the "local" extra'):
        java.classpath()
