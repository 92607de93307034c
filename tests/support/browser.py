"""Drives a browser's tab, and puts nginx in front of replicas of the review page."""

import socket
import subprocess
from contextlib import contextmanager

from playwright.sync_api import expect

from tests.support.tools import require
from tests.support.waiting import wait_for

expect.set_options(timeout=120_000)

_NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr; events {}
http {
  access_log off;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  map $remote_user $groups { default ""; %(groups)s }
  upstream page { %(replicas)s }
  server {
    listen 127.0.0.1:%(port)d;
    location / {
      auth_basic review; auth_basic_user_file passwords;
      proxy_pass http://page;
      proxy_set_header Host $http_host;
      proxy_set_header X-User $remote_user;
      proxy_set_header X-Groups $groups;
    }
  }
}
"""


def keys(tab, *presses, then=None):
    """`then` is text that the next page shows."""
    for press in presses:
        tab.keyboard.press(press)
    if then:
        expect(tab.locator("body")).to_contain_text(then, use_inner_text=True)
        tab.wait_for_load_state()


@contextmanager
def nginx(folder, port, replicas, groups):
    """It takes turns among the replicas' addresses. Each user of `groups` has their name as their password."""
    (folder / "passwords").write_text("".join(f"{name}:{{PLAIN}}{name}\n" for name in groups))
    settings = {
        "port": port,
        "groups": " ".join(f'{name} "{group}";' for name, group in groups.items()),
        "replicas": " ".join(f"server {url.split('/')[2]};" for url in replicas),
    }
    (folder / "nginx.conf").write_text(_NGINX % settings)
    with subprocess.Popen([require("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            wait_for(lambda: process.poll() is not None or _listens(port), "nginx")
            yield f"http://127.0.0.1:{port}/"
        finally:
            process.terminate()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
