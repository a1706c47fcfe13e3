"""Reads the stream of changes of state and warnings."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from http.client import HTTPResponse

from weft._errors import Unreachable
from weft._http import Http, chunks
from weft._views import Event

_RECONNECT_SECONDS = 0.1


def blocks(reply: HTTPResponse) -> Iterator[tuple[int, Event | None]]:
    """Each whole block's id, and its event unless it is a heartbeat."""
    rest = b""
    for chunk in chunks(reply):
        *whole, rest = (rest + chunk).split(b"\n\n")
        for block in whole:
            fields = {name: value for name, _, value in (line.partition(b": ") for line in block.split(b"\n"))}
            if b"id" in fields:
                is_known = fields.get(b"event") in (b"job", b"warning")
                yield int(fields[b"id"]), Event.of(json.loads(fields[b"data"])) if is_known else None


def follow(http: Http, path: str, after: int | None) -> Iterator[Event]:
    """Carries on from one connection to the next, without a gap or a repeat."""
    while True:
        headers = {} if after is None else {"Last-Event-ID": str(after)}
        reply = None
        try:
            with ExitStack() as held:
                reply = http.retrying(partial(_open, held, http, path, headers))
                for place, event in blocks(reply):
                    after = place
                    if event:
                        yield event
        except Unreachable:
            if reply is None:
                raise
        time.sleep(_RECONNECT_SECONDS)


def _open(held: ExitStack, http: Http, path: str, headers: dict[str, str]) -> HTTPResponse:
    return held.enter_context(http.open("GET", path, headers=headers))
