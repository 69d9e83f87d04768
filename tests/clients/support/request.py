"""An HTTP request that a test sends in two steps, to act while it is under way."""

import json
import socket
from http.client import HTTPResponse


class OpenRequest:
    def __init__(self, port, body, timeout):
        """Returns once the server has taken the request and waits for its body."""
        self.body = json.dumps(body).encode()
        self.socket = socket.create_connection(("127.0.0.1", port), timeout)
        head = f"POST /v1/sql HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(self.body)}\r\nExpect: 100-continue"
        self.socket.sendall(f"{head}\r\n\r\n".encode())
        assert self.socket.recv(4096).startswith(b"HTTP/1.1 100")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def finish(self):
        self.socket.sendall(self.body)

    def reply(self):
        with HTTPResponse(self.socket) as reply:
            reply.begin()
            return json.load(reply)
