"""A stand-in for the Hugging Face hub on loopback, with a second server as its store of large files."""

import hashlib
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote


def checksum(name, body):
    if name.endswith(".safetensors"):
        return hashlib.sha256(body).hexdigest()
    return hashlib.sha1(b"blob %d\0" % len(body) + body).hexdigest()


@dataclass
class Answer:
    status: int
    headers: dict
    body: bytes = b""
    sent: int | None = None  # the connection is closed after so many bytes of the body


class Server:
    """Answers by `answer(request)`, and keeps every request in `requests`."""

    def __init__(self, answer):
        self.requests = []
        requests = self.requests

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                requests.append(self)
                given = answer(self)
                self.send_response(given.status)
                for name, value in ({"Content-Length": len(given.body)} | given.headers).items():
                    self.send_header(name, value)
                self.end_headers()
                if self.command == "GET":
                    self.wfile.write(given.body[: given.sent])

            def do_HEAD(self):
                self.do_GET()

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.server.shutdown()
        self.server.server_close()


class MockHub:
    """Has the one model `org/tiny`, whose older name is `tiny`."""

    def __init__(self, files):
        self.commits = {}
        self.revisions = {}
        self.faults = []
        self.commit = self.publish(files)
        self.hub = Server(lambda request: self.spoil(request, self.resolve(request)))
        self.store = Server(lambda request: self.spoil(request, self.send(request, *request.path.split("/")[1:])))

    def publish(self, files, revision="main"):
        commit = hashlib.sha1(str(len(self.commits)).encode()).hexdigest()
        self.commits[commit] = files
        self.revisions[revision] = commit
        return commit

    def fail(self, method, file, change, times=1000):
        """`change(answer)` alters the next answers to such requests, except those that send a GET on to the store."""
        self.faults.append([method, file, change, times])

    def spoil(self, request, answer):
        for fault in self.faults:
            method, file, change, times = fault
            passes_on = request.command == "GET" and answer.status == 302
            if times > 0 and request.command == method and request.path.endswith(file) and not passes_on:
                fault[3] -= 1
                change(answer)
        return answer

    def resolve(self, request):
        if request.path.startswith("/tiny/"):
            return Answer(307, {"Location": "/org" + request.path})
        if not request.path.startswith("/org/tiny/resolve/"):
            return Answer(401, {"X-Error-Code": "RepoNotFound"})
        revision, name = map(unquote, request.path.split("/", 5)[4:])
        commit = self.revisions.get(revision, revision)
        if commit not in self.commits:
            return Answer(404, {"X-Error-Code": "RevisionNotFound"})
        if name not in self.commits[commit]:
            return Answer(404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit})
        if not name.endswith(".safetensors"):
            return self.send(request, commit, name)
        body = self.commits[commit][name]
        linked = {"X-Linked-Etag": f'"{checksum(name, body)}"', "X-Linked-Size": len(body)}
        return Answer(302, {"Location": f"{self.store.url}/{commit}/{name}", "X-Repo-Commit": commit} | linked)

    def send(self, request, commit, name):
        body = self.commits[commit][name]
        headers = {"X-Repo-Commit": commit, "ETag": f'W/"{checksum(name, body)}"'}
        if not (wanted := request.headers["Range"]):
            return Answer(200, headers, body)
        start = int(wanted.removeprefix("bytes=").removesuffix("-"))
        return Answer(206, headers | {"Content-Range": f"bytes {start}-{len(body) - 1}/{len(body)}"}, body[start:])

    def downloads(self):
        """The names of the files that were asked for with GET, in order."""
        asked = [request.path for request in self.hub.requests if request.command == "GET"]
        return [path.split("/", 5)[5] for path in asked if path.startswith("/org/")]

    def close(self):
        self.hub.close()
        self.store.close()
