"""What the client raises. Each keeps its parts in `args`, so that it can be pickled between workers."""

from __future__ import annotations

from weft._views import Job, Reason, Service


class WeftError(Exception):
    """The base of the others."""


class Unreachable(WeftError):
    """No usable reply came in time, so the request may or may not have taken effect."""


class ApiError(WeftError):
    """The API refused. `code` is stable, and `field` names the part of the request at fault."""

    def __init__(self, status: int, code: str, detail: str, field: str | None = None) -> None:
        super().__init__(status, code, detail, field)
        self.status, self.code, self.detail, self.field = status, code, detail, field

    def __str__(self) -> str:
        return f"{self.detail} ({self.status} {self.code})"


class JobFailed(WeftError):
    """The job failed or was cancelled."""

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.job = job

    def __str__(self) -> str:
        return f"{self.job.id} ({self.job.name}) {self.job.state}{_because(self.job.reason)}"


class RolloutFailed(WeftError):
    """The service's new replicas did not become ready, or a job in its `after` did not succeed."""

    def __init__(self, service: Service) -> None:
        super().__init__(service)
        self.service = service

    def __str__(self) -> str:
        return f"the rollout of {self.service.name} failed{_because(self.service.reason)}"


def _because(reason: Reason | None) -> str:
    return f": {reason.message}" if reason else ""
