"""The client of Weft, a GPU cluster scheduler."""

from weft import checkpoint
from weft._client import Client, idempotency_key
from weft._errors import ApiError, JobFailed, RolloutFailed, Unreachable, WeftError
from weft._specs import JobSpec, JobUpdate, ServiceSpec
from weft._views import Event, Job, Reason, Service, State, Usage

__all__ = [
    "ApiError",
    "Client",
    "Event",
    "Job",
    "JobFailed",
    "JobSpec",
    "JobUpdate",
    "Reason",
    "RolloutFailed",
    "Service",
    "ServiceSpec",
    "State",
    "Unreachable",
    "Usage",
    "WeftError",
    "checkpoint",
    "idempotency_key",
]
