"""Serves the page. This module can be imported without the `review` extra."""

import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple
from wsgiref.types import WSGIApplication

from crossfoot.errors import CrossfootError
from crossfoot.kafka.cluster import Cluster
from crossfoot.review.access import Access
from crossfoot.review.client import KafkaClient
from crossfoot.review.source import BooksSource, Follower, SharedBooks

LOOPBACK = "127.0.0.1"
_SETTINGS: dict[str, Any] = {
    "threads": 32,  # a request that waits for its outcome holds one
    "connection_limit": 500,
    "asyncore_use_poll": True,
    "max_request_body_size": 16 * 1024 * 1024,
    "ident": "crossfoot",
}
_STOP_SECONDS = 5


class Server(NamedTuple):
    url: str
    source: BooksSource
    kafka: KafkaClient
    access: Access

    def wait_until_ready(self) -> None:
        while not self.source.ready.wait(0.1):
            if self.source.failure:
                raise self.source.failure
        if self.access.people:
            self.access.people.refuse_unknown_tenants(self.kafka.policy_in_force())

    def wait_until_it_fails(self) -> None:
        self.source.join()
        if self.source.failure:
            raise self.source.failure


@contextmanager
def review_page(cluster: Cluster, state_dir: Path, port: int = 0) -> Iterator[str]:
    """The page on loopback, by default on a free port. Yields its address once it has caught up with the journal."""
    with serving(cluster, state_dir, Access(), LOOPBACK, port) as page:
        page.wait_until_ready()
        yield page.url


@contextmanager
def serving(cluster: Cluster, state_dir: Path, access: Access, host: str, port: int) -> Iterator[Server]:
    """Yields as soon as the probes are answered."""
    if not (find_spec("flask") and find_spec("waitress")):
        raise CrossfootError("the review page needs Flask and waitress: pip install 'crossfoot[review]'")
    from crossfoot.review.views import make_app

    access.check(host)
    with ExitStack() as stack:
        listener = stack.enter_context(_listen(host, port))
        source = SharedBooks(cluster) if cluster.database else Follower(cluster, state_dir)
        kafka = stack.enter_context(closing(KafkaClient(cluster, lambda: source.connected)))
        source.start()
        stack.callback(source.join, _STOP_SECONDS)
        stack.callback(source.stop)
        stack.enter_context(_running_server(listener, make_app(source, kafka, access), access.path_prefix))
        yield Server(access.public_url or _url_of(listener), source, kafka, access)


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise CrossfootError(f"cannot listen on {host}:{port}: {str(error.strerror).partition(' (')[0]}") from None


def _url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": LOOPBACK, "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


@contextmanager
def _running_server(listener: socket.socket, app: WSGIApplication, path_prefix: str) -> Iterator[None]:
    from waitress import wasyncore
    from waitress.server import create_server

    channels: dict[int, Any] = {}
    server: Any = create_server(app, channels, sockets=[listener], url_prefix=path_prefix, **_SETTINGS)
    loop = threading.Thread(target=server.run, name="review", daemon=True)
    loop.start()
    try:
        yield
    finally:
        server.task_dispatcher.shutdown(timeout=_STOP_SECONDS)
        # Waitress has no way to stop. Its loop ends when it has no sockets, and only its own thread may close them.
        server.trigger.pull_trigger(lambda: wasyncore.close_all(channels))
        loop.join(_STOP_SECONDS)
