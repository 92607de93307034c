import logging
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from crossfoot.cli import DEFAULT_STATE_DIR, AsJson, LogLevel, StateDir, option
from crossfoot.cli.connection import connected, text_of
from crossfoot.cli.output import answer
from crossfoot.errors import CrossfootError
from crossfoot.kafka.cluster import Cluster
from crossfoot.process import log_as_json
from crossfoot.review.access import Access, load_people
from crossfoot.review.server import LOOPBACK, serving


@connected
def review(
    cluster: Cluster,
    host: Annotated[
        str, option("host", "ADDRESS", "Where to listen. Off loopback, only with authentication.")
    ] = LOOPBACK,
    port: Annotated[int, option("port", "N", "0 takes a free one.", min=0, max=65535)] = 8080,
    state_dir: StateDir = DEFAULT_STATE_DIR,
    reviewer: Annotated[str | None, option("reviewer", "NAME", "Without authentication; default: your login.")] = None,
    token: Annotated[str | None, option("token", "SECRET", "Reviewers sign in with this and their name.")] = None,
    token_file: Annotated[Path | None, option("token-file", "FILE", "Holds that token.")] = None,
    auth_header: Annotated[str | None, option("auth-header", "NAME", "In which a proxy names the reviewer.")] = None,
    trusted_proxy: Annotated[
        list[str] | None, option("trusted-proxy", "NETWORK", "Where that proxy connects from; default: loopback.")
    ] = None,
    public_url: Annotated[str | None, option("public-url", "URL", "The address that reviewers open.")] = None,
    access_file: Annotated[
        Path | None, option("access", "FILE", "The roles and tenants of people and groups, and personal tokens.")
    ] = None,
    groups_header: Annotated[str | None, option("groups-header", "NAME", "In which the proxy lists groups.")] = None,
    original_origin: Annotated[
        list[str] | None, option("original-origin", "URL", "Show a source_url from this origin. Repeatable.")
    ] = None,
    log_level: LogLevel = "info",
    as_json: AsJson = False,
) -> None:
    """Serve the reviewers' page, until SIGTERM or Ctrl-C."""
    if token is not None and token_file:
        raise CrossfootError("give --token or --token-file, not both")
    token = text_of(token_file) if token_file else token
    access = Access(
        reviewer=reviewer,
        token=token and token.strip(),
        auth_header=auth_header,
        trusted_proxies=tuple(trusted_proxy or ()),
        public_url=public_url,
        people=load_people(access_file) if access_file else None,
        groups_header=groups_header,
        original_origins=tuple(original_origin or ()),
    )
    log_as_json(log_level)
    if log_level != "debug":
        logging.getLogger("librdkafka").setLevel(logging.CRITICAL)  # the cause comes in our own message
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), serving(cluster, state_dir, access, host, port) as page:
        page.wait_until_ready()
        answer(as_json, {"url": page.url}, f"The review page is at {page.url}")
        sys.stdout.flush()
        page.wait_until_it_fails()
