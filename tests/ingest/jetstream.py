"""A local WebSocket server that speaks Jetstream v2.

with Jetstream() as jetstream:
    monkeypatch.setenv("KIBUN_BLUESKY_HOSTS", jetstream.url)
    ...  # start the reader
    jetstream.wait_for_connections(1)  # as on the real one, a reader with no cursor gets only what comes later
    key = jetstream.post("嬉しい！")
    jetstream.drop_connections()
    jetstream.delete(key)
"""

import json
import socket
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import count
from threading import Condition, Thread
from urllib.parse import parse_qs, urlsplit

from websockets.exceptions import ConnectionClosed
from websockets.protocol import State
from websockets.sync.server import serve

LEXICON = "network.bsky.jetstream.subscribeEvents"
POSTS = "app.bsky.feed.post"
AUTHOR = "did:plc:aaaabbbbccccddddeeeeffff"
_PARAMETERS = {"collections", "dids", "kinds", "cursor", "maxMessageSizeBytes", "zstdDictionary"}
_FIRST_TIMESTAMP = 10**15


def microseconds(moment):
    return (moment - datetime(1970, 1, 1, tzinfo=UTC)) // timedelta(microseconds=1)


def tid(moment):
    value = microseconds(moment) << 10
    return "".join("234567abcdefghijklmnopqrstuvwxyz"[value >> shift & 31] for shift in range(60, -1, -5))


def message(kind, **payload):
    return json.dumps({"$type": "message", "payload": {"$type": f"{LEXICON}#{kind}", **payload}}, ensure_ascii=False)


class Jetstream:
    def __init__(self, first_seq=1):
        self.requests = []
        """The query of every handshake, accepted or not."""
        self.refuse_with = None
        """Set to an HTTP status to refuse handshakes."""
        self._log = []  # (seq, microseconds, frame)
        self._expired = 0
        self._seqs = count(first_seq)
        self._rkeys = count(1)
        self._readers = {}  # connection -> frames that are for it alone
        self._accepted = 0
        self._changed = Condition()
        self._server = serve(self._serve, "127.0.0.1", 0, process_request=self._check, close_timeout=1)
        self.url = f"ws://127.0.0.1:{self._server.socket.getsockname()[1]}"

    def __enter__(self):
        self._thread = Thread(target=self._server.serve_forever, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self.drop_connections()
        self._server.shutdown()
        self._thread.join()

    def post(self, text, *, did=AUTHOR, langs=("ja",), time=None, rkey=None, **record):
        """Publish a post, and return its key."""
        key = f"at://{did}/{POSTS}/{rkey or f'3n{next(self._rkeys):011}'}"
        self._write("create", key, text, langs, time, record)
        return key

    def edit(self, key, text, *, langs=("ja",), time=None):
        self._write("update", key, text, langs, time, {})

    def delete(self, key, *, time=None):
        self._commit("delete", key, time)

    def account(self, did, status, *, time=None):
        """Publish a change of account: a status of None reactivates it."""
        state = {"active": False, "status": status} if status else {"active": True}
        self.publish("account", did, time, account={"did": did, "seq": 7002, **state})

    def publish(self, kind, did, time=None, **payload):
        time = time or datetime.now(UTC)
        with self._changed:
            seq = next(self._seqs)
            frame = message(kind, seq=seq, did=did, time=f"{time:%Y-%m-%dT%H:%M:%S.%fZ}", **payload)
            self._log.append((seq, microseconds(time), frame))
            self._changed.notify_all()

    def send(self, frame):
        """Send any frame to the present readers, outside the replay log."""
        with self._changed:
            for own_frames in self._readers.values():
                own_frames.append(frame)
            self._changed.notify_all()

    def expire(self):
        """Let everything so far fall out of the replay window."""
        self._expired = len(self._log)

    def drop_connections(self):
        """Cut every connection without a closing handshake."""
        with self._changed:
            for connection in self._readers:
                with suppress(OSError):
                    connection.socket.shutdown(socket.SHUT_RDWR)
            self._readers.clear()
            self._changed.notify_all()

    def wait_for_connections(self, total, timeout=120):
        """Wait until this many connections have been accepted since the server started."""
        with self._changed:
            assert self._changed.wait_for(lambda: self._accepted >= total, timeout), "no reader connected"

    def _write(self, operation, key, text, langs, time, extra):
        record = {"$type": POSTS, "createdAt": datetime.now(UTC).isoformat(), "text": text, **extra}
        self._commit(operation, key, time, cid="bafyrei", record=record | ({"langs": langs} if langs else {}))

    def _commit(self, operation, key, time, **content):
        did, collection, rkey = key.removeprefix("at://").split("/")
        time = time or datetime.now(UTC)
        self.publish(
            "commit", did, time, rev=tid(time), operation=operation, collection=collection, rkey=rkey, **content
        )

    def _check(self, connection, request):
        url = urlsplit(request.path)
        query = {name: values[0] for name, values in parse_qs(url.query).items()}
        self.requests.append(query)
        if self.refuse_with:
            return connection.respond(self.refuse_with, "")
        if url.path != f"/xrpc/{LEXICON}":
            return connection.respond(404, "")
        if set(query) - _PARAMETERS:
            return connection.respond(400, '{"error":"InvalidRequest"}')
        with self._changed:
            connection.start, connection.outdated = len(self._log), False
            connection.max_bytes = int(query.get("maxMessageSizeBytes", 2**32))
            if "cursor" in query:
                cursor = int(query["cursor"])
                by_time = cursor >= _FIRST_TIMESTAMP
                start = next((i for i, entry in enumerate(self._log) if entry[by_time] >= cursor), len(self._log))
                if start < self._expired and not by_time:
                    return connection.respond(400, '{"error":"CursorTooOld"}')
                connection.start, connection.outdated = max(start, self._expired), start < self._expired
        return None

    def _serve(self, connection):
        sent = connection.start
        own_frames = [message("info", name="OutdatedCursor")] if connection.outdated else []
        with self._changed:
            self._readers[connection] = own_frames
            self._accepted += 1
            self._changed.notify_all()
        with suppress(ConnectionClosed):
            while connection in self._readers and connection.protocol.state is State.OPEN:
                with self._changed:
                    if not own_frames and sent == len(self._log):
                        self._changed.wait(0.2)
                    logged = [frame for _, _, frame in self._log[sent:] if len(frame.encode()) <= connection.max_bytes]
                    frames, sent = own_frames + logged, len(self._log)
                    own_frames.clear()
                for frame in frames:
                    connection.send(frame)
