"""Stands in front of a broker. It can lose the answer to a write, and cut clients off."""

import socket
import socketserver
import threading
from contextlib import contextmanager, suppress

from crossfoot.local.broker import HOST

_PRODUCE = b"\x00\x00"


class Proxy(socketserver.ThreadingTCPServer):
    """The broker has to advertise this address."""

    daemon_threads, request_queue_size = True, 128

    def __init__(self, broker_port):
        super().__init__((HOST, 0), _Connection)
        self.address, self.broker_port = f"{HOST}:{self.server_address[1]}", broker_port
        self.armed, self.lost = False, threading.Event()
        self._cut_off, self._healed = set(), threading.Condition()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def lose_the_next_acknowledgement(self):
        """The broker stores the write, and the client's connection breaks before it hears so."""
        self.armed = True

    @contextmanager
    def cutting_off(self, client_ids):
        """Their connections stay open and nothing passes. What was sent meanwhile arrives late, as TCP has it."""
        self._cut_off = set(client_ids)
        try:
            yield
        finally:
            with self._healed:
                self._cut_off = set()
                self._healed.notify_all()

    def wait_while_cut_off(self, client_id):
        with self._healed:
            self._healed.wait_for(lambda: not any(map(client_id.startswith, self._cut_off)))


class _Connection(socketserver.BaseRequestHandler):
    def handle(self):
        with suppress(OSError), socket.create_connection((HOST, self.server.broker_port)) as broker:
            for connection in (self.request, broker):
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            # Kafka answers a connection's requests one at a time anyway.
            while request := _frame_from(self.request):
                client_id = request[14 : 14 + int.from_bytes(request[12:14], signed=True)].decode()
                self.server.wait_while_cut_off(client_id)
                broker.sendall(request)
                response = _frame_from(broker)
                self.server.wait_while_cut_off(client_id)
                if not response:
                    return
                if self.server.armed and request[4:6] == _PRODUCE:
                    self.server.armed = False
                    self.request.shutdown(socket.SHUT_RDWR)
                    self.server.lost.set()
                    return
                self.request.sendall(response)


def _frame_from(connection):
    size = connection.recv(4, socket.MSG_WAITALL)
    return size and size + connection.recv(int.from_bytes(size), socket.MSG_WAITALL)
