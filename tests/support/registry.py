"""A Schema Registry on loopback: the part of Confluent's REST interface that Crossfoot and a producer use."""

import json
import threading
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit


class LoopbackRegistry(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.schemas = []
        self.subjects = {}
        self.requests = []
        self.authorization = None
        """The header that every request must have, if any."""
        self.read_only = self.is_karapace = False
        self.fault = None
        """A status and a body to answer everything with, or "hang up"."""

    def register(self, subject, schema, **more):
        """Gives the schema's id."""
        stored = {"schema": schema if isinstance(schema, str) else json.dumps(schema), **more}
        if stored not in self.schemas:
            self.schemas.append(stored)
        schema_id = self.schemas.index(stored) + 1
        if schema_id not in self.subjects.setdefault(subject, []):
            self.subjects[subject].append(schema_id)
        return schema_id

    def answer(self, method, path, body):
        match method, [unquote(part) for part in path.strip("/").split("/")]:
            case "GET", ["schemas", "types"]:
                return 200, ["AVRO", "JSON", "PROTOBUF"]
            case "GET", ["schemas", "ids", schema_id]:
                return self._schema(int(schema_id))
            case "GET", ["schemas", "guids", _] if self.is_karapace:
                return 404, '"Not Found"'
            case "GET", ["schemas", "guids", guid]:
                return self._schema(uuid.UUID(guid).int)
            case "GET", ["subjects", subject, "versions", version]:
                return self._schema(self.subjects[subject][int(version) - 1], subject=subject, version=int(version))
            case "POST", ["subjects", subject]:
                for version, schema_id in enumerate(self.subjects.get(subject, []), 1):
                    if json.loads(self.schemas[schema_id - 1]["schema"]) == json.loads(body["schema"]):
                        return self._schema(schema_id, subject=subject, version=version)
                return _error(40403, "Schema not found") if subject in self.subjects else _error(40401, "No subject")
            case "POST", ["subjects", subject, "versions"]:
                if self.read_only:
                    return _error(40301, "User is denied operation Write")
                return self._schema(self.register(subject, body["schema"]), subject=subject)
        return _error(404, "HTTP 404 Not Found")

    def _schema(self, schema_id, **more):
        if not 0 < schema_id <= len(self.schemas):
            return _error(40403, f"Schema {schema_id} not found")
        return 200, {"id": schema_id, "guid": str(uuid.UUID(int=schema_id)), **self.schemas[schema_id - 1], **more}


def _error(code, message):
    return int(str(code)[:3]), {"error_code": code, "message": message}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        registry, path = self.server, urlsplit(self.path).path
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        fault = registry.fault
        registry.requests.append((self.command, path))
        if fault == "hang up":
            return
        if registry.authorization not in (None, self.headers["Authorization"]):
            fault = _error(401, "Unauthorized")
        status, answer = fault or registry.answer(self.command, path, body)
        content = (answer if isinstance(answer, str) else json.dumps(answer)).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def do_POST(self):
        self.do_GET()

    def log_message(self, *arguments):
        pass


@contextmanager
def running_registry(tls=None):
    with LoopbackRegistry() as registry:
        if tls:
            registry.socket = tls.wrap_socket(registry.socket, server_side=True)
            registry.url = registry.url.replace("http:", "https:")
        threading.Thread(target=registry.serve_forever, args=(0.01,)).start()
        try:
            yield registry
        finally:
            registry.shutdown()
