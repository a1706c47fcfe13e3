"""Reads a log in pieces, each of which says where another connection can go on."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from http.client import IncompleteRead
from itertools import chain, islice

from weft._errors import Unreachable
from weft._http import Http, chunks

_CONTENT_TYPE = "application/vnd.weft.log-pieces"
_HEAD = re.compile(rb"(\d+) (\S+)\n")

# The position after a piece, which is empty in a reply of plain text, and its bytes.
_Piece = tuple[str, bytes]


def read(http: Http, path: str, silence: float | None) -> Iterator[bytes]:
    """Each byte of the log once, however often the connection breaks."""
    position = "start"
    while True:
        pieces = http.retrying(partial(_begin, http, path, position, silence))
        try:
            for after, text in pieces:
                position = after
                yield text
            return
        except Unreachable:
            if not position:
                raise


def _begin(http: Http, path: str, position: str, silence: float | None) -> Iterator[_Piece]:
    """Waits for the first piece, so that a connection that brings none counts as a failed try."""
    pieces = _pieces(http, path, position, silence)
    return chain(list(islice(pieces, 1)), pieces)


def _pieces(http: Http, path: str, position: str, silence: float | None) -> Iterator[_Piece]:
    with http.open("GET", path, headers={"Weft-Log-From": position}, silence=silence) as reply:
        if reply.headers.get_content_type() != _CONTENT_TYPE:
            yield from (("", chunk) for chunk in chunks(reply))
            return
        while (line := reply.readline()) != b"end\n":
            if not (head := _HEAD.fullmatch(line)):
                raise IncompleteRead(line)
            text = reply.read(int(head[1]))
            if len(text) < int(head[1]):
                raise IncompleteRead(text)
            yield head[2].decode(), text
