"""HTTP calls to a gateway. It is http.client, since urllib would hand the token to wherever a redirect points."""

from __future__ import annotations

import json
import random
import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from typing import Any, TypeVar
from urllib.parse import urlencode, urlsplit

from weft._errors import ApiError, Unreachable
from weft._specs import as_text
from weft._views import Json

T = TypeVar("T")

# Longer than the gateway's own limit, and than the time between a stream's heartbeats.
SILENCE_SECONDS = 30.0
_FIRST_PAUSE_SECONDS = 0.1
_LONGEST_PAUSE_SECONDS = 5.0
_CHUNK_BYTES = 64 * 1024
# The tail of a token of a stack that serves HTTPS.
_PIN = re.compile(r"\.pin-[0-9a-f]{64}$")
_LOOPBACK = re.compile(r"localhost|127(\.\d+){3}|::1")


class Http:
    def __init__(self, url: str, token: str, retry_for: float) -> None:
        self._url = urlsplit(url)
        if self._url.scheme not in ("http", "https") or not self._url.hostname:
            raise ValueError(f"Weft's URL must look like http://127.0.0.1:8080, and is {url!r}")
        if not (token.isascii() and token.isprintable()):
            raise ValueError("the token must be one line of ASCII")
        if self._url.scheme == "http" and _PIN.search(token) and not _LOOPBACK.fullmatch(self._url.hostname):
            raise ValueError("Weft's URL must begin with https://, or the token would cross the network in clear")
        self._token = token
        self._retry_for = retry_for

    def json(self, method: str, path: str, body: object = None, headers: Mapping[str, str] | None = None) -> Json:
        """Only for requests that are safe to repeat. A body of bytes is sent as it is."""
        if body is None or isinstance(body, bytes):
            data = body
        else:
            data = json.dumps(body, allow_nan=False, default=as_text).encode()

        def once() -> Json:
            with self.open(method, path, data, headers) as reply:
                return {} if reply.status == 204 else self._object(reply)

        return self.retrying(once)

    def content(self, path: str) -> bytes:
        def once() -> bytes:
            with self.open("GET", path) as reply:
                return reply.read()

        return self.retrying(once)

    def retrying(self, call: Callable[[], T]) -> T:
        deadline = time.monotonic() + self._retry_for
        pause = _FIRST_PAUSE_SECONDS
        while True:
            try:
                return call()
            except (Unreachable, ApiError) as failure:
                if not is_passing(failure) or time.monotonic() >= deadline:
                    raise
            time.sleep(random.uniform(pause / 2, pause))
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)

    @contextmanager
    def open(
        self,
        method: str,
        path: str,
        body: bytes | None = None,
        headers: Mapping[str, str] | None = None,
        silence: float | None = SILENCE_SECONDS,
    ) -> Iterator[HTTPResponse]:
        """Gives a 2xx reply. A connection that breaks within the block raises Unreachable."""
        connect = HTTPSConnection if self._url.scheme == "https" else HTTPConnection
        sent = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json", **(headers or {})}
        try:
            with closing(connect(self._url.netloc, timeout=silence)) as connection:
                connection.request(method, self._url.path.rstrip("/") + path, body, sent)
                with connection.getresponse() as reply:
                    if reply.status // 100 != 2:
                        raise _problem(reply)
                    yield reply
        except (OSError, HTTPException) as broken:
            raise Unreachable(f"no whole reply from Weft at {self._url.geturl()}: {broken!r}") from broken

    def _object(self, reply: HTTPResponse) -> Json:
        found = _parsed(reply)
        if found is None:
            raise Unreachable(f"the reply from {self._url.geturl()} is cut short, or is not Weft's")
        return found


def is_passing(failure: Unreachable | ApiError) -> bool:
    return isinstance(failure, Unreachable) or failure.status in (429, 502, 503, 504)


def chunks(reply: HTTPResponse) -> Iterator[bytes]:
    """Unlike readline, this raises if the reply breaks off."""
    return iter(lambda: reply.read1(_CHUNK_BYTES), b"")


def query(**parameters: Any) -> str:
    """Leaves out what is None, and repeats the name for each item of a list."""
    given = urlencode({name: value for name, value in parameters.items() if value is not None}, doseq=True)
    return f"?{given}" if given else ""


def _parsed(reply: HTTPResponse) -> Json | None:
    try:
        found = json.loads(reply.read())
    except ValueError:
        return None
    return found if isinstance(found, dict) else None


def _problem(reply: HTTPResponse) -> ApiError:
    problem = _parsed(reply) or {}
    detail = problem.get("detail", f"the reply is {reply.reason}, and is not Weft's")
    return ApiError(reply.status, problem.get("code", "unexpected_reply"), detail, problem.get("field"))
