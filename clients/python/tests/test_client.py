"""What a real stack will not do on request: lose replies, and break streams."""

from __future__ import annotations

import json
import os
import pickle
import tempfile
import threading
import unittest
from datetime import datetime, timedelta, timezone
from email.message import Message
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import islice
from pathlib import Path

import weft

HANG_UP = b""


def whole(status: int, body: object) -> bytes:
    return f"HTTP/1.0 {status} X\r\n\r\n{json.dumps(body)}".encode()


def cut(text: str) -> bytes:
    return f"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n{len(text):x}\r\n{text}\r\n".encode()


def pieces(text: str) -> bytes:
    return cut(text).replace(b"\r\n", b"\r\nContent-Type: application/vnd.weft.log-pieces\r\n", 1)


def job(state: str) -> bytes:
    return whole(200, {"id": "j", "name": "n", "state": state, "attempts": []})


def event(number: int) -> str:
    return f"id: {number}\nevent: job\ndata: {json.dumps({'id': number, 'jobId': 'j', 'state': 'running'})}\n\n"


class ClientTest(unittest.TestCase):
    def client(self, *replies: bytes, retry_for: float = 60) -> weft.Client:
        """A client of a server that sends the replies in turn, and repeats the last."""
        heard: list[Message] = []
        self.heard = heard
        paths: list[str] = []
        self.paths = paths
        bodies: list[bytes] = []
        self.bodies = bodies

        class Scripted(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                bodies.append(self.rfile.read(int(self.headers.get("Content-Length", 0))))
                heard.append(self.headers)
                paths.append(self.path)
                self.wfile.write(replies[min(len(heard), len(replies)) - 1])

            do_POST = do_GET

        server = HTTPServer(("127.0.0.1", 0), Scripted)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        return weft.Client(f"http://127.0.0.1:{server.server_port}", "t", retry_for=retry_for)

    def test_a_submission_is_repeated_under_one_key(self) -> None:
        client = self.client(HANG_UP, whole(503, {"code": "unavailable"}), job("queued")[:-5], job("queued"))
        self.assertEqual(client.submit({"command": ["true"]}).id, "j")
        client.submit({"command": ["true"]})
        keys = [headers["Idempotency-Key"] for headers in self.heard]
        self.assertEqual(keys[:4], [keys[0]] * 4)
        self.assertNotEqual(keys[4], keys[0])

    def test_a_spec_may_hold_timedeltas_and_jobs(self) -> None:
        client = self.client(job("queued"))
        hours = timedelta(hours=2)
        client.submit({"timeLimit": hours, "checkpoint": {"grace": hours}, "afterAny": [client.get("j"), "k"]})
        self.assertEqual(
            json.loads(self.bodies[-1]),
            {"timeLimit": "PT7200.000S", "checkpoint": {"grace": "PT7200.000S"}, "afterAny": ["j", "k"]},
        )

    def test_a_retry_whose_reply_is_lost_is_the_same_retry(self) -> None:
        client = self.client(HANG_UP, job("failed"))
        client.submit({}, key="k", retry_failed=True)
        client.submit({}, key="k", retry_failed=True)
        lost, repeated, later = self.paths
        self.assertEqual(repeated, lost)
        self.assertNotEqual(later, lost)

    def test_a_submission_that_is_given_up_names_its_key(self) -> None:
        with self.assertRaisesRegex(weft.Unreachable, "key='k'"):
            self.client(HANG_UP, retry_for=0).submit({}, key="k")

    def test_a_refusal_is_not_repeated_and_keeps_its_code(self) -> None:
        with self.assertRaises(weft.ApiError) as caught:
            self.client(whole(422, {"code": "too_many_gpus", "detail": "no", "field": "gpus"})).submit({})
        copy = pickle.loads(pickle.dumps(caught.exception))
        self.assertEqual((copy.status, copy.code, copy.field, len(self.heard)), (422, "too_many_gpus", "gpus", 1))

    def test_wait_polls_while_there_is_no_stream(self) -> None:
        with self.assertRaisesRegex(weft.JobFailed, "failed"):
            self.client(job("running"), whole(429, {}), job("failed")).wait("j")

    def test_a_queued_job_has_its_predicted_starts(self) -> None:
        starts = {"expectedStart": "2026-06-15T12:00:00Z", "latestStart": "2026-06-15T13:30:00.123456789Z"}
        planned = whole(200, {"id": "j", "name": "n", "state": "queued", "attempts": [], **starts})
        client = self.client(planned, job("running"))
        queued = client.get("j")
        self.assertEqual(queued.expected_start, datetime(2026, 6, 15, 12, tzinfo=timezone.utc))
        self.assertEqual(queued.latest_start, datetime(2026, 6, 15, 13, 30, tzinfo=timezone.utc))
        self.assertIsNone(client.get("j").latest_start)

    def test_an_idle_job_says_for_how_long(self) -> None:
        idle = {"id": "j", "name": "n", "state": "running", "attempts": [{}, {"idleFor": "PT26H2.5S"}]}
        client = self.client(whole(200, {"items": [idle], "next": None}), job("running"))
        self.assertEqual([found.idle_for for found in client.jobs(idle=True)], [timedelta(hours=26, seconds=2.5)])
        self.assertIsNone(client.get("j").idle_for)

    def test_usage_is_read_through_all_pages_and_unmeasured_is_not_zero(self) -> None:
        row = {"period": None, "queue": "q", "user": None, "gpuHours": 2.0, "cost": 2.0}
        first = whole(200, {"items": [{**row, "busyGpuHours": 0.5, "measuredGpuHours": 1.0}], "next": "1"})
        last = whole(200, {"items": [{**row, "busyGpuHours": None, "measuredGpuHours": 0.0}], "next": None})
        rows = self.client(first, last).usage(period="all", group_by=["queue"])
        self.assertEqual([(each.busy_gpu_hours, each.measured_gpu_hours) for each in rows], [(0.5, 1.0), (None, 0.0)])

    def test_events_hold_warnings_only_if_they_are_asked_for(self) -> None:
        data = {"id": 4, "jobId": "j", "state": "queued", "warning": {"code": "deadline_at_risk", "message": "late"}}
        stream = f"id: 4\nevent: warning\ndata: {json.dumps(data)}\n\n{event(5)}"
        client = self.client(cut(stream), cut(stream))
        self.assertEqual(next(client.events()).id, 5)
        self.assertEqual(next(client.events(warnings=True)).warning, weft.Reason("deadline_at_risk", "late"))

    def test_events_resume_after_the_last_whole_block(self) -> None:
        client = self.client(cut(f"id: 4\n\n{event(5)}id: 7\n\n{event(8)[:-9]}"), HANG_UP, cut(event(8)))
        self.assertEqual([each.id for each in islice(client.events(), 2)], [5, 8])
        self.assertEqual([headers["Last-Event-ID"] for headers in self.heard], [None, "7", "7"])

    def test_a_cut_log_does_not_look_whole(self) -> None:
        with self.assertRaises(weft.Unreachable):
            list(self.client(cut("step 1\n")).follow_logs("j"))

    def test_a_log_resumes_after_the_last_whole_piece(self) -> None:
        busy = whole(429, {"code": "too_many_followers"})
        client = self.client(pieces("4 1,4\none\n4 1,8\ntw"), busy, pieces("0 1,4\n4 1,8\ntwo\nend\n"))
        self.assertEqual("".join(client.follow_logs("j")), "one\ntwo\n")
        self.assertEqual([headers["Weft-Log-From"] for headers in self.heard], ["start", "1,4", "1,4"])

    def test_the_parts_of_a_key_do_not_run_together(self) -> None:
        self.assertNotEqual(weft.idempotency_key("a/b", "c"), weft.idempotency_key("a", "b/c"))


class TokenTest(unittest.TestCase):
    def test_a_pinned_token_goes_in_clear_only_to_this_machine(self) -> None:
        token = "secret.pin-" + "0" * 64
        with self.assertRaisesRegex(ValueError, "must begin with https://"):
            weft.Client("http://head.invalid:8080", token)
        for url in ("https://head.invalid:8080", "http://127.0.0.1:8080", "http://[::1]:8080"):
            self.assertIsInstance(weft.Client(url, token), weft.Client)


class CheckpointTest(unittest.TestCase):
    def test_a_request_is_answered_only_by_a_whole_save(self) -> None:
        def crash(path: Path) -> None:
            path.write_text("half")
            raise MemoryError

        with tempfile.TemporaryDirectory() as folder:
            request = Path(folder, "request")
            os.environ.update(WEFT_CHECKPOINT_DIR=folder, WEFT_CHECKPOINT_REQUEST=str(request))
            self.assertIsNone(weft.checkpoint.load(Path.read_text))
            self.assertFalse(weft.checkpoint.save_if_asked(crash))

            request.touch()
            self.assertTrue(weft.checkpoint.save_if_asked(lambda path: path.write_text("first")))
            self.assertFalse(request.exists())

            request.touch()
            self.assertRaises(MemoryError, weft.checkpoint.save_if_asked, crash)
            self.assertTrue(request.exists())
            self.assertEqual(weft.checkpoint.load(Path.read_text), "first")
