"""A local HTTP server that speaks X's API v2: stream rules, the filtered stream and recent search."""

import json
import re
from collections import defaultdict, deque
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from queue import Empty, SimpleQueue
from threading import Event as Flag
from threading import RLock, Thread
from urllib.parse import parse_qsl, urlsplit

TOKEN = "AAAAtoken%2Bof%3Dthe-tests"
RULES, STREAM, SEARCH = "/2/tweets/search/stream/rules", "/2/tweets/search/stream", "/2/tweets/search/recent"
HANG = "hang"
_TERM = re.compile(r'-?"(?:[^"\\]|\\.)*"|-?[a-z]+:[a-z]+|[()]|OR')


def matches(rule, text):
    """Evaluate a rule by X's grammar: OR binds loosest, and only terms can be negated. Raises if it is not in it."""
    assert not _TERM.sub("", rule).strip(), rule
    tokens = deque(_TERM.findall(rule))

    def any_of():
        results = [True]
        while tokens and (token := tokens.popleft()) != ")":
            if token == "OR":
                results.append(True)
            elif token == "(":
                results[-1] &= any_of()
            elif token.endswith('"'):
                term = re.sub(r"\\(.)", r"\1", token.lstrip("-")[1:-1])
                results[-1] &= (term.lower() in text.lower()) != token.startswith("-")
        return any(results)

    return any_of()


class XServer(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self, now):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.now = now
        self.rules = []
        self.posts = []  # (object, the text that rules are matched against)
        self.requests = []  # (path, query, time)
        self.billed = 0
        self.refusals = defaultdict(deque)
        """By path, the next answers: HANG, or a status, a body and headers."""
        self.stream = None
        self.silent = False
        self.closing = Flag()
        self.lock = RLock()
        self.ids = count(2_100_000_000_000_000_001)

    def __enter__(self):
        Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def post(self, text, *, editing=None, quoting="", at=None, **fields):
        with self.lock:
            post_id = str(next(self.ids))
            post = {
                "id": post_id,
                "edit_history_tweet_ids": [*(editing["edit_history_tweet_ids"] if editing else []), post_id],
                "created_at": f"{at or self.now():%Y-%m-%dT%H:%M:%S}.000Z",
                "author_id": "42",
                "lang": "ja",
                "text": text,
                **fields,
            }
            self.posts.append((post, text))
            matching = [rule for rule in self.rules if matches(rule["value"], text + quoting)]
            if matching and self.stream and not at:
                self.send({"data": post, "matching_rules": [{"id": r["id"], "tag": r.get("tag")} for r in matching]})
            return post

    def send(self, line):
        self.stream.put(line if isinstance(line, bytes) else json.dumps(line).encode())

    def disconnect(self):
        with self.lock:
            stream, self.stream = self.stream, None
            stream.put(None)

    def refuse(self, path, status, title="Error", headers=None, times=1):
        self.refusals[path].extend([(status, {"title": title, "status": status}, headers)] * times)

    def times_of(self, path):
        return [time for requested, _, time in self.requests if requested == path]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def do_GET(self):
        server, url = self.server, urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        server.requests.append((url.path, query, server.now()))
        self.close_connection = True
        with suppress(OSError):
            if self.headers["Authorization"] != f"Bearer {TOKEN}":
                self._reply(401, {"title": "Unauthorized", "detail": self.headers["Authorization"]})
            elif server.refusals[url.path]:
                refusal = server.refusals[url.path].popleft()
                server.closing.wait() if refusal == HANG else self._reply(*refusal)
            elif url.path == STREAM:
                self._stream()
            else:
                with server.lock:
                    answer = self._rules(body) if url.path == RULES else self._search(query)
                self._reply(*answer)

    do_POST = do_GET

    def _reply(self, status, body, headers=None):
        content = json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(content), "Connection": "close", **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def _rules(self, body):
        server = self.server
        if "delete" in body:
            server.rules = [rule for rule in server.rules if rule["id"] not in body["delete"]["ids"]]
            return 200, {"meta": {}}
        if "add" not in body:
            return 200, {"meta": {}} | ({"data": server.rules} if server.rules else {})
        values = [rule["value"] for rule in server.rules + body["add"]]
        if len(set(values)) < len(values) or max(map(len, values)) > 1024:
            return 200, {"errors": [{"title": "DuplicateRule or too long"}]}
        added = [{"id": str(next(server.ids)), **rule} for rule in body["add"]]
        server.rules = server.rules + added
        return 201, {"data": added}

    def _search(self, query):
        server, size = self.server, int(query["max_results"])
        start, end = (datetime.fromisoformat(query[name]).astimezone(UTC) for name in ("start_time", "end_time"))
        in_reach = server.now() - timedelta(days=7) <= start < end <= server.now() - timedelta(seconds=10)
        bounds, _, offset = query.get("next_token", f"{start}{end}|0").partition("|")
        if not in_reach or not 10 <= size <= 100 or len(query["query"]) > 512 or bounds != f"{start}{end}":
            return 400, {"title": "Invalid Request"}
        found = [
            post
            for post, text in server.posts
            if start <= datetime.fromisoformat(post["created_at"]) < end and matches(query["query"], text)
        ]
        found.sort(key=lambda post: (post["created_at"], post["id"]), reverse=True)
        page, following = found[int(offset) :][:size], int(offset) + size
        server.billed += len(page)
        meta = {"result_count": len(page)} | ({"next_token": f"{bounds}|{following}"} if found[following:] else {})
        return 200, {"meta": meta} | ({"data": page} if page else {})

    def _stream(self):
        server, lines = self.server, SimpleQueue()
        server.stream = lines
        try:
            self.send_response(200)
            self.send_header("Transfer-Encoding", "chunked")
            self.end_headers()
            while not server.closing.is_set():
                try:
                    line = lines.get(timeout=0.05)
                except Empty:
                    if server.silent:
                        continue
                    line = b""
                if line is None:
                    return  # Without the last chunk, as when a connection breaks.
                self.wfile.write(b"%x\r\n%s\r\n\r\n" % (len(line) + 2, line))
                server.billed += b'"data"' in line
        finally:
            with server.lock:
                if server.stream is lines:
                    server.stream = None
