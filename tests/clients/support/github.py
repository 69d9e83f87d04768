"""As much of GitHub's REST API as a sync with no token reads, on loopback."""

import json
import re
from contextlib import contextmanager
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import urlsplit

SLUG = "acme/tool"
NOW = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
DATES = {"created_at": NOW, "updated_at": NOW}


def account(login):
    return {"login": login, "type": "User"}


class Pull:
    """An open pull request with a review, an inline comment, a comment and a label. `word` gives each of its texts."""

    def __init__(self, number, base, word):
        self.number = number
        self.item = DATES | {
            "number": number,
            "state": "open",
            "title": word("ghtitle"),
            "body": word("ghbody"),
            "user": account(word("ghlogin")),
            "labels": [],
            "html_url": word("ghurl"),
            "base": {"ref": base, "sha": "1" * 40},
            "head": {"ref": word("ghhead"), "sha": "2" * 40},
        }
        self.files = [{"filename": word("ghfile")}]
        remark = DATES | {"id": number, "user": account(word("ghreviewer")), "html_url": ""}
        self.comment = remark | {"body": word("ghinline"), "path": "src/pool.py", "pull_request_url": f"/{number}"}
        self.timeline = [
            remark | {"event": "reviewed", "state": "approved", "body": word("ghreview"), "submitted_at": NOW},
            remark | {"event": "commented", "body": word("ghcomment")},
            DATES | {"event": "labeled", "actor": account(word("ghactor")), "label": {"name": word("ghlabel")}},
        ]


@contextmanager
def serving(pulls, runs=()):
    """Yields the address of the API."""
    routes = {
        "": {"id": 1, "full_name": SLUG},
        "/pulls": [pull.item for pull in pulls],
        "/pulls/comments": [pull.comment for pull in pulls if pull.comment],
        "/actions/runs": {"total_count": len(runs), "workflow_runs": runs},
    }
    for pull in pulls:
        routes |= {f"/issues/{pull.number}/timeline": pull.timeline, f"/pulls/{pull.number}/files": pull.files}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = json.dumps(routes.get(re.sub(f"^.*/{SLUG}", "", urlsplit(self.path).path), [])).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
