"""Stands in front of a broker, and can lose its answer to a write."""

import socket
import socketserver
import threading
from contextlib import suppress

from crossfoot.local.broker import HOST

_PRODUCE = b"\x00\x00"


class Proxy(socketserver.ThreadingTCPServer):
    """The broker has to advertise this address."""

    daemon_threads = True

    def __init__(self, broker_port):
        super().__init__((HOST, 0), _Connection)
        self.address, self.broker_port = f"{HOST}:{self.server_address[1]}", broker_port
        self.armed, self.lost = False, threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def lose_the_next_acknowledgement(self):
        """The broker stores the write, and the client's connection breaks before it hears so."""
        self.armed = True


class _Connection(socketserver.BaseRequestHandler):
    def handle(self):
        with suppress(OSError), socket.create_connection((HOST, self.server.broker_port)) as broker:
            # Kafka answers a connection's requests one at a time anyway.
            while request := _frame_from(self.request):
                broker.sendall(request)
                response = _frame_from(broker)
                if self.server.armed and request[4:6] == _PRODUCE:
                    self.server.armed = False
                    self.request.shutdown(socket.SHUT_RDWR)
                    self.server.lost.set()
                    return
                self.request.sendall(response)


def _frame_from(connection):
    size = connection.recv(4, socket.MSG_WAITALL)
    return size and size + connection.recv(int.from_bytes(size), socket.MSG_WAITALL)
