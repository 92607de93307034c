"""A stand-in for the Anthropic API on loopback. It refuses what the documentation says that the API refuses.

    with ModelServer() as model:
        gate.start(policy='[second_pass]\\nmode = "all"', env=model.env)

By default it transcribes the pages of `tests.support.events` correctly, and its critic has no objection.
Set `script` to answer otherwise, `delay_seconds` or `hold()` to be slow, `failure` to fail, and `stop()` to be absent.
"""

import json
import re
import socket
import threading
import uuid
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.model_rules import MODELS, batch_fault, request_fault

KEY = "dummy-key"
_LABELS = {
    "supplier_name": r"\A(.+)",
    "supplier_address": r"\A.*\n(.+)",
    "supplier_tax_id": r"^VAT number: (.+)",
    "iban": r"^IBAN: (.+)",
    "invoice_number": r"^(?!VAT)[\w ]+ number: (.+)",
    "invoice_date": r"^[\w ]+ date: (.+)",
    "purchase_order": r"^Purchase order: (.+)",
    "currency": r"^Total +\S+ (\w+)",
    "subtotal": r"^Subtotal +(\S+)",
    "tax": r"^VAT  +(\S+)",
    "total": r"^Total +(\S+)",
}
_TASKS = {"readings": "arbitration", "value": "revision", "objections": "critic"}
_ERROR_TYPES = {400: "invalid_request_error", 401: "authentication_error", 404: "not_found_error"}
_ERROR_TYPES |= {403: "permission_error", 429: "rate_limit_error", 529: "overloaded_error"}


@dataclass
class Failure:
    status: int
    message: str = "scripted"
    code: str | None = None
    headers: dict = field(default_factory=dict)

    @property
    def body(self):
        error = {"type": _ERROR_TYPES.get(self.status, "api_error"), "message": self.message}
        return {"type": "error", "error": error | ({"details": {"error_code": self.code}} if self.code else {})}


@dataclass
class Says:
    """A reply's text as it is, or None for the right answer, and why it stopped."""

    text: str | None = None
    stop_reason: str = "end_turn"


class Call:
    def __init__(self, body, batched=False):
        self.body, self.model, self.batched = body, body["model"], batched
        texts = [block["text"] for block in body["messages"][0]["content"]]
        self.page = texts[0].partition("\n")[2].rpartition("\n")[0]
        self.question = json.loads(texts[1]) if texts[1:] else None
        self.properties = list(body["output_config"]["format"]["schema"]["properties"])
        self.task = _TASKS.get(self.properties[0], "reading")

    def answer(self, changed):
        """What the page says, but for the `changed` fields; for a critic, these are the objections."""
        if self.task == "critic":
            return {"objections": [{"field": name, "reason": reason} for name, reason in changed.items()]}
        found = {name: re.search(pattern, self.page, re.MULTILINE) for name, pattern in _LABELS.items()}
        values = {name: match[1] for name, match in found.items() if match} | changed
        if self.task == "arbitration":
            return {"readings": [{"field": name, "value": values.get(name, "")} for name in self.question]}
        if self.task == "revision":
            return {"value": values.get(self.question["field"], "")}
        return {name: values.get(name, "") for name in self.properties}


class ModelServer:
    capabilities = None

    def __init__(self, script=None, delay_seconds=0):
        self.script = script or (lambda call: None)
        """From a `Call` to None (read it right), fields to read otherwise, a `Says`, a `Failure`, or a raw body."""
        self.delay_seconds = delay_seconds
        self.failure = None
        """While this is set, it answers every request."""
        self.workspace = None
        """If this is set, the key is not scoped to one, and every request must name it."""
        self.lists_models = True
        self.batches_end = True
        self.calls, self.batches, self.cancelled, self.broken_rules = [], {}, [], []
        self.in_flight = self.most_in_flight = 0
        self._released, self._closing, self._lock = threading.Event(), threading.Event(), threading.Lock()
        self._released.set()
        self._connections, self._cached = set(), set()
        self._server, self.port = None, 0

    def __enter__(self):
        return self.start()

    def __exit__(self, *exception):
        self._closing.set()
        self.release()
        self.stop()
        assert not self.broken_rules

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def env(self):
        return {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": self.url}

    def start(self):
        """After `stop`, on the same port."""
        self._server = _Server(("127.0.0.1", self.port), _Handler)
        self._server.model, self.port = self, self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def stop(self):
        if self._server:
            self._server.shutdown()
            self._server.server_close()
            self._server = None
        for connection in list(self._connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def hold(self):
        """Keep every reply to a message back until `release`."""
        self._released.clear()

    def release(self):
        self._released.set()

    def respond(self, method, path, headers, body):
        if headers.get("Authorization") != f"Bearer {KEY}":
            return Failure(401, "invalid key")
        if not headers.get("anthropic-version"):
            return self._broken("anthropic-version is required")
        if self.workspace not in (None, headers.get("anthropic-workspace-id")):
            return Failure(400, "anthropic-workspace-id is required")
        if self.failure:
            return self.failure
        match method, path.partition("?")[0].split("/")[2:]:
            case "GET", ["models"] if self.lists_models:
                return {"data": [{"type": "model", "id": name} for name in MODELS], "has_more": False}
            case "GET", ["models", name] if self.lists_models and name in MODELS:
                return {"type": "model", "id": name, "lifecycle": "active", "capabilities": self.capabilities}
            case "POST", ["messages"]:
                return self._live(body)
            case "POST", ["messages", "batches"]:
                return self._new_batch(body)
            case _, ["messages", "batches", name, *rest] if name in self.batches:
                if rest == ["results"]:
                    return "".join(json.dumps(line) + "\n" for line in reversed(self.batches[name])).encode()
                self.cancelled += [name] * (rest == ["cancel"])
                return self._batch(name)
        return Failure(404, "not found")

    def _broken(self, fault):
        self.broken_rules.append(fault)
        return Failure(400, fault)

    def _live(self, body):
        with self._lock:
            self.in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            message = self._message(body)
            self._closing.wait(self.delay_seconds)
            self._released.wait()
            return message
        finally:
            with self._lock:
                self.in_flight -= 1

    def _message(self, body, batched=False):
        if fault := request_fault(body):
            return self._broken(fault)
        if body["model"] not in MODELS:
            return Failure(404, f"model: {body['model']}")
        call = Call(body, batched)
        self.calls.append(call)
        scripted = self.script(call)
        if isinstance(scripted, Failure | bytes):
            return scripted
        says = scripted if isinstance(scripted, Says) else Says(json.dumps(call.answer(scripted or {})))
        text = json.dumps(call.answer({})) if says.text is None else says.text
        system = json.dumps(body["system"])
        cache = "cache_read_input_tokens" if system in self._cached else "cache_creation_input_tokens"
        self._cached.add(system)
        return {
            "id": f"msg_{uuid.uuid4().hex}",
            "type": "message",
            "role": "assistant",
            "model": call.model,
            "content": [{"type": "thinking", "thinking": "", "signature": "x"}, {"type": "text", "text": text}],
            "stop_reason": says.stop_reason,
            "usage": {"input_tokens": 100, "output_tokens": 50, cache: 1000},
        }

    def _new_batch(self, body):
        if fault := batch_fault(body):
            return self._broken(fault)
        lines = []
        for request in body["requests"]:
            message = self._message(request["params"], batched=True)
            failed = isinstance(message, Failure)
            result = {"type": "errored", "error": message.body} if failed else {"type": "succeeded", "message": message}
            lines.append({"custom_id": request["custom_id"], "result": result})
        name = f"msgbatch_{uuid.uuid4().hex}"
        self.batches[name] = lines
        return self._batch(name) | {"processing_status": "in_progress", "results_url": None}

    def _batch(self, name):
        results = f"{self.url}/past-the-gateway/{name}" if self.batches_end else None
        status = "ended" if results else "in_progress"
        return {"id": name, "type": "message_batch", "processing_status": status, "results_url": results}


class _Server(ThreadingHTTPServer):
    request_queue_size = 512


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        connections = self.server.model._connections
        connections.add(self.connection)
        with suppress(OSError):  # the client was killed, or stopped waiting
            super().handle()
        connections.discard(self.connection)

    def answer(self):
        length = int(self.headers.get("Content-Length") or 0)
        sent = self.rfile.read(length)
        if len(sent) < length:
            return
        reply = self.server.model.respond(self.command, self.path, self.headers, json.loads(sent or "null"))
        failed = isinstance(reply, Failure)
        body = reply if isinstance(reply, bytes) else json.dumps(reply.body if failed else reply).encode()
        self.send_response(reply.status if failed else 200)
        headers = {"Content-Type": "application/json", "Content-Length": len(body)} | (reply.headers if failed else {})
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = answer  # noqa: N815

    def log_message(self, *arguments):
        pass
