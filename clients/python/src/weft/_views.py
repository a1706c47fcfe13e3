"""What the API returns. Each `raw` holds the whole reply, with the fields that are not named here."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from datetime import datetime, timedelta, timezone
from typing import Any, Literal

Json = dict[str, Any]
State = Literal["queued", "starting", "running", "stopping", "succeeded", "failed", "cancelled"]
ENDED: tuple[State, ...] = ("succeeded", "failed", "cancelled")


@dataclass(frozen=True)
class Reason:
    code: str
    message: str


def _reason(raw: Json, name: str = "reason") -> Reason | None:
    reason = raw.get(name)
    return Reason(reason["code"], reason["message"]) if reason else None


def _time(text: str | None) -> datetime | None:
    """To the second: before Python 3.11, `fromisoformat` reads neither a Z nor nanoseconds."""
    return datetime.fromisoformat(text[:19]).replace(tzinfo=timezone.utc) if text else None


def _duration(text: str | None) -> timedelta | None:
    """The API writes a length of time in hours, minutes and seconds, as in PT1H2.5S."""
    if not text:
        return None
    parts = {unit: float(number) for number, unit in re.findall(r"([\d.]+)([HMS])", text)}
    return timedelta(hours=parts.get("H", 0), minutes=parts.get("M", 0), seconds=parts.get("S", 0))


@dataclass(frozen=True)
class Job:
    """A job or a whole array, as it was when it was read."""

    id: str
    name: str
    state: State
    reason: Reason | None
    exit_code: int | None
    raw: Json = field(repr=False, compare=False)

    @classmethod
    def of(cls, raw: Json) -> Job:
        exit_code = raw["attempts"][-1].get("exitCode") if raw["attempts"] else None
        return cls(raw["id"], raw["name"], raw["state"], _reason(raw), exit_code, raw)

    @property
    def ended(self) -> bool:
        return self.state in ENDED

    @property
    def idle_for(self) -> timedelta | None:
        """How long all its GPUs have been idle. None unless it runs, and each of them is known to be idle."""
        return _duration(self.raw["attempts"][-1].get("idleFor")) if self.raw["attempts"] else None

    @property
    def queue(self) -> str:
        """For a job that names `queues`, the one that it got."""
        return str(self.raw["queue"])

    @property
    def pool(self) -> str:
        return str(self.raw["pool"])

    @property
    def expected_start(self) -> datetime | None:
        """A prediction, for a queued job that is in the plan."""
        return _time(self.raw.get("expectedStart"))

    @property
    def latest_start(self) -> datetime | None:
        """The start that it is 90% likely to have had by."""
        return _time(self.raw.get("latestStart"))

    @property
    def finish_by(self) -> datetime | None:
        return _time(self.raw.get("finishBy"))

    @property
    def deadline_risk(self) -> float | None:
        """The chance of missing `finish_by`. Once the job has ended it is 0 if it succeeded in time, and else 1."""
        return self.raw.get("deadlineRisk")


@dataclass(frozen=True)
class Event:
    """A job or an array has entered a state, or else has a `warning`."""

    id: int
    job_id: str
    state: State
    reason: Reason | None
    raw: Json = field(repr=False, compare=False)

    @classmethod
    def of(cls, raw: Json) -> Event:
        return cls(raw["id"], raw["jobId"], raw["state"], _reason(raw), raw)

    @property
    def warning(self) -> Reason | None:
        return _reason(self.raw, "warning")


@dataclass(frozen=True)
class Service:
    """`rollout` is None until the allocator has seen this revision, and "waiting" while the last put's `after` run."""

    name: str
    revision: int
    ready_replicas: int
    rollout: Literal["complete", "rolling", "failed", "waiting"] | None
    reason: Reason | None
    raw: Json = field(repr=False, compare=False)

    @classmethod
    def of(cls, raw: Json) -> Service:
        rollout = raw.get("rollout") or {}
        reason = _reason(rollout) or _reason(raw)
        return cls(raw["name"], raw["revision"], raw["readyReplicas"], rollout.get("state"), reason, raw)


@dataclass(frozen=True)
class Usage:
    """A row of the usage ledger. `busy_gpu_hours` covers only the `measured_gpu_hours`, and is None without any."""

    period: datetime | None
    queue: str | None
    user: str | None
    gpu_hours: float
    busy_gpu_hours: float | None
    measured_gpu_hours: float
    cost: float
    raw: Json = field(repr=False, compare=False)

    @classmethod
    def of(cls, raw: Json) -> Usage:
        hours = raw["gpuHours"], raw["busyGpuHours"], raw["measuredGpuHours"]
        return cls(_time(raw["period"]), raw["queue"], raw["user"], *hours, raw["cost"], raw)
