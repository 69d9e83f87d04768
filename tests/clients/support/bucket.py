"""SeaweedFS on loopback, and a proxy in front of it that counts requests and can hold them back."""

import http.client
import json
import os
import shutil
import socket
import subprocess
import threading
import uuid
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from pyarrow import fs

from .reader import Reader
from .server import PATIENCE, eventually

KEY, SECRET = "made-up-key", "made-up-secret"
# Anyone may use this bucket, so a proxy can change a request without breaking its signature.
OPEN = "open"
# No client may look for credentials at a cloud's metadata address.
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


class Seaweed:
    def __init__(self, folder):
        program = shutil.which("weed")
        assert program, "SeaweedFS is not on the path; tests/run installs it"
        identities = [
            {"name": "team", "credentials": [{"accessKey": KEY, "secretKey": SECRET}], "actions": ["Admin"]},
            {"name": "anonymous", "actions": [f"{action}:{OPEN}" for action in ("Read", "Write", "List")]},
        ]
        (folder / "s3.json").write_text(json.dumps({"identities": identities}))
        names = [f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
        ports = free_ports(len(names))
        flags = [f"-{name}={port}" for name, port in zip(names, ports, strict=True)]
        flags += ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-s3.port.iceberg=0"]
        flags += ["-master.volumeSizeLimitMB=64", "-volume.max=64", "-volume.minFreeSpace=0", "-master.peers=none"]
        # A new server makes its first volume at once, and any other only after 15 seconds.
        environment = os.environ | {"WEED_MASTER_VOLUME_GROWTH_COPY_1": "1"}
        self.port, self.log = ports[0], folder / "log"
        with self.log.open("w") as log:
            command = [program, "server", "-s3", "-dir=.", "-s3.config=s3.json", *flags]
            self.process = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
        self.system = fs.S3FileSystem(
            access_key=KEY,
            secret_key=SECRET,
            region="us-east-1",
            endpoint_override=f"http://127.0.0.1:{self.port}",
            allow_bucket_creation=True,
        )

    def __enter__(self):
        try:
            eventually(self._has_buckets, "SeaweedFS takes files")
        except BaseException:
            self.process.kill()
            raise
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def _has_buckets(self):
        assert self.process.poll() is None, self.log.read_text()
        try:
            socket.create_connection(("127.0.0.1", self.port)).close()
            for bucket in ("team", OPEN):
                self.system.create_dir(bucket)
            self.write("team/ready", b"yes")
        except OSError:
            return False
        return True

    def write(self, path, data):
        with self.system.open_output_stream(path) as file:
            file.write(data)

    def move(self, lake, bucket="team", port=None):
        """Points a lake at a new prefix, and gives a reader of that."""
        prefix = f"{bucket}/{uuid.uuid4().hex}/lake"
        lake.path = lake.environment["PRLAKE_LAKE"] = f"s3://{prefix}"
        lake.environment |= {
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port or self.port}",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        return Reader(prefix, self.system)


class Proxy(ThreadingHTTPServer):
    """Passes requests on to a port, without the headers in `dropped`."""

    # A connection beyond the queue waits a second before it is tried again.
    request_queue_size = 128

    def __init__(self, port, dropped=()):
        super().__init__(("127.0.0.1", 0), Relay)
        self.behind, self.dropped, self.requests = port, dropped, []
        self.is_held, self.held, self.released = lambda _: False, [], threading.Event()
        self.is_busy = lambda: False
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @contextmanager
    def holding(self, is_held=lambda _: True):
        """Leaves the chosen requests unanswered and lists them, so that their sender cannot finish however fast it is.

        At the end they are dropped, and a sender that still lives tries them again.
        """
        self.held, self.released = [], threading.Event()
        self.is_held = is_held
        try:
            yield self.held
        finally:
            self.is_held = lambda _: False
            self.released.set()


class Relay(BaseHTTPRequestHandler):
    def relay(self):
        request = f"{self.command} {self.path}"
        self.server.requests.append(request)
        if self.server.is_busy():
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.send_error(503, "Slow Down")
            return
        if self.server.is_held(request):
            self.server.held.append(request)
            self.server.released.wait()
            return
        headers = {name: value for name, value in self.headers.items() if name.lower() not in self.server.dropped}
        behind = http.client.HTTPConnection("127.0.0.1", self.server.behind, timeout=PATIENCE)
        behind.request(self.command, self.path, self.rfile.read(int(self.headers.get("Content-Length", 0))), headers)
        reply = behind.getresponse()
        self.send_response_only(reply.status)
        for name, value in reply.getheaders():
            if name.lower() != "transfer-encoding":
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply.read())
        behind.close()

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay
