"""The API's routes."""

from __future__ import annotations

import codecs
import hashlib
import json
import math
import os
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from urllib.parse import quote

from weft import _bundles, _events, _files, _logs, _moments
from weft._errors import ApiError, JobFailed, RolloutFailed, Unreachable
from weft._http import SILENCE_SECONDS, Http, query
from weft._specs import JobSpec, JobUpdate, ServiceSpec
from weft._views import ENDED, Event, Job, Json, Service, State, Usage

_POLL_SECONDS = 1.0


def idempotency_key(*parts: str | int) -> str:
    """A key that is the same for the same parts, whatever their length and characters."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


class Client:
    """Calls a gateway, by default the one in WEFT_URL with the token in WEFT_TOKEN. Threads may share it.

    A call that finds Weft down or busy is repeated for up to `retry_for` seconds.
    """

    def __init__(self, url: str | None = None, token: str | None = None, *, retry_for: float = 120) -> None:
        self._http = Http(url or _variable("WEFT_URL"), (token or _variable("WEFT_TOKEN")).strip(), retry_for)

    def submit(self, spec: JobSpec, *, key: str | None = None, retry_failed: bool = False) -> Job:
        """Makes one job or array, however often the request is sent. So does a later call with the same `key`.

        With `retry_failed`, a key whose job has failed or was cancelled gets a new one, and the spec may then differ.
        So does one whose job has succeeded, if the spec replaces a job in its `after` or `afterAny` with another.
        """
        path = "/v1/jobs" + query(retryId=uuid.uuid4().hex if retry_failed else None)
        if key is None:
            key = str(uuid.uuid4())
        elif not (key.isascii() and key.isprintable()):
            raise ValueError("the key must be printable ASCII; weft.idempotency_key makes one from any text")
        try:
            return Job.of(self._http.json("POST", path, _moments.spelled_in(spec), {"Idempotency-Key": key}))
        except Unreachable as failure:
            raise Unreachable(f"{failure}. The job may be stored: submit it again with key={key!r}") from failure

    def upload(self, folder: str | os.PathLike[str]) -> str:
        """Sends the folder, without what .gitignore lists, and returns the id for a spec's `bundle`."""
        return _bundles.upload(self._http, Path(folder))

    def download(
        self,
        job: Job | str,
        path: str,
        destination: str | os.PathLike[str] = ".",
        *,
        attempt: int | None = None,
        host: str | None = None,
    ) -> Path:
        """Copies a file or a folder from the job's working folder as `weft cp` does, and returns the copy's path."""
        return _files.download(self._http, f"{_job_path(job)}/files", path, os.fspath(destination), attempt, host)

    def get(self, job: Job | str) -> Job:
        return Job.of(self._http.json("GET", _job_path(job)))

    def jobs(
        self,
        *,
        states: Sequence[State] = (),
        labels: Mapping[str, str] | None = None,
        array: Job | str | None = None,
        queue: str | None = None,
        user: str | None = None,
        idle: bool = False,
    ) -> Iterator[Job]:
        """Newest first, through all pages. With `idle`, only running jobs whose GPUs are all idle."""
        picked = {"state": states, "label": _pairs(labels), "array": array and _id(array), "queue": queue, "user": user}
        yield from map(Job.of, self._items("/v1/jobs", **picked, idle="true" if idle else None))

    def usage(
        self,
        *,
        since: str | None = None,
        until: str | None = None,
        period: str | None = None,
        group_by: Sequence[str] | None = None,
        queue: str | None = None,
        user: str | None = None,
    ) -> Iterator[Usage]:
        """The ledger's rows. `since` and `until` are the API's `from` and `to`: a date in UTC, or an ISO-8601 time."""
        picked = {"from": since, "to": until, "groupBy": None if group_by is None else ",".join(group_by)}
        yield from map(Usage.of, self._items("/v1/usage", **picked, period=period, queue=queue, user=user))

    def _items(self, path: str, **parameters: object) -> Iterator[Json]:
        cursor = None
        while True:
            page = self._http.json("GET", path + query(**parameters, cursor=cursor))
            yield from page["items"]
            if (cursor := page["next"]) is None:
                return

    def wait(self, job: Job | str, *, timeout: float | None = None, check: bool = True) -> Job:
        """Returns the job or array once it has ended. With `check`, raises JobFailed unless it succeeded.

        After `timeout` seconds it raises TimeoutError, and the job runs on.
        """
        deadline = _deadline(timeout)
        seen = self.get(job)
        while not seen.ended:
            if time.monotonic() >= deadline:
                raise TimeoutError(f"{seen.id} is still {seen.state} after {timeout} s")
            if not self._hear_of_end(seen, deadline):
                _pause(deadline)
            seen = self.get(seen)
        if check and seen.state != "succeeded":
            raise JobFailed(seen)
        return seen

    def _hear_of_end(self, job: Job, deadline: float) -> bool:
        """False if the stream cannot be had, ends, or could stay silent past the deadline."""
        silence = max(0.001, min(SILENCE_SECONDS, deadline - time.monotonic()))
        try:
            with self._http.open("GET", "/v1/events" + query(job=job.id, state=ENDED), silence=silence) as reply:
                # The job may have ended before the stream began.
                if self.get(job).ended:
                    return True
                for number, (_, event) in enumerate(_events.blocks(reply)):
                    if event or (number > 0 and time.monotonic() + silence > deadline):
                        return event is not None
        except (Unreachable, ApiError):
            pass
        return False

    def logs(self, job: Job | str, *, attempt: int | None = None) -> str:
        """What the latest attempt has printed so far."""
        pieces = _logs.read(self._http, f"{_job_path(job)}/logs{query(attempt=attempt)}", SILENCE_SECONDS)
        return b"".join(pieces).decode(errors="replace")

    def follow_logs(self, job: Job | str) -> Iterator[str]:
        """Pieces of the output as they come, until the job ends. After a break it goes on where it was."""
        pieces = _logs.read(self._http, f"{_job_path(job)}/logs?follow=true", None)
        yield from codecs.iterdecode(pieces, "utf-8", errors="replace")

    def cancel(self, job: Job | str) -> Job:
        """The job or array may not have stopped yet when this returns."""
        return Job.of(self._http.json("POST", f"{_job_path(job)}/cancel"))

    def cancel_labelled(self, labels: Mapping[str, str]) -> int:
        """Cancels your jobs that have all of the labels, and returns how many."""
        count = 0
        while True:
            part = self._http.json("POST", "/v1/jobs/cancel" + query(label=_pairs(labels)))
            count += int(part["cancelled"])
            if not part["more"]:
                return count

    def update(self, job: Job | str, changes: JobUpdate, *, force: bool = False) -> Job:
        """Changes a job, or an array's unended jobs. None removes a time limit or a deadline.

        A longer limit that would break a reservation is refused, unless an admin gives `force`.
        """
        return Job.of(self._http.json("PATCH", _job_path(job), {**_moments.spelled_in(changes), "force": force}))

    def set_priority(self, job: Job | str, priority: int) -> Job:
        """For a queued job, or the queued jobs of an array."""
        return Job.of(self._http.json("PUT", f"{_job_path(job)}/priority", {"priority": priority}))

    def events(
        self,
        *,
        jobs: Sequence[Job | str] = (),
        states: Sequence[State] = (),
        labels: Mapping[str, str] | None = None,
        array: Job | str | None = None,
        after: int | None = None,
        warnings: bool = False,
    ) -> Iterator[Event]:
        """Changes of state without end, from after the event `after`, or else from when the first is asked for.

        With `warnings`, and no `states`, it yields warnings too.
        """
        picked = query(job=[_id(job) for job in jobs], state=states, label=_pairs(labels), array=array and _id(array))
        events = _events.follow(self._http, "/v1/events" + picked, after)
        return (event for event in events if warnings or event.warning is None)

    def put_service(self, name: str, spec: ServiceSpec) -> Service:
        """Creates the service, or replaces its spec. A spec without `strict` keeps the stored one."""
        return Service.of(self._http.json("PUT", _service_path(name), spec))

    def service(self, name: str) -> Service:
        return Service.of(self._http.json("GET", _service_path(name)))

    def wait_for_rollout(self, name: str, *, timeout: float | None = None) -> Service:
        """Returns once only the latest spec runs, on at least minReplicas, and so after the jobs in its `after`.

        Raises RolloutFailed or TimeoutError.
        """
        deadline = _deadline(timeout)
        while True:
            service = self.service(name)
            if service.rollout == "failed":
                raise RolloutFailed(service)
            if service.rollout == "complete" and service.ready_replicas >= service.raw["minReplicas"]:
                return service
            if time.monotonic() >= deadline:
                raise TimeoutError(f"{name} has not rolled out after {timeout} s")
            _pause(deadline)

    def delete_service(self, name: str) -> None:
        self._http.json("DELETE", _service_path(name))


def _variable(name: str) -> str:
    if not os.environ.get(name):
        raise ValueError(f"set {name}, or pass url and token to Client")
    return os.environ[name]


def _id(job: Job | str) -> str:
    return job.id if isinstance(job, Job) else job


def _job_path(job: Job | str) -> str:
    return f"/v1/jobs/{quote(_id(job), safe='')}"


def _service_path(name: str) -> str:
    return f"/v1/services/{quote(name, safe='')}"


def _pairs(labels: Mapping[str, str] | None) -> list[str]:
    return [f"{key}={value}" for key, value in (labels or {}).items()]


def _deadline(timeout: float | None) -> float:
    return math.inf if timeout is None else time.monotonic() + timeout


def _pause(deadline: float) -> None:
    time.sleep(max(0, min(_POLL_SECONDS, deadline - time.monotonic())))
