"""What can be submitted. The names are the API's, which checks the values."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Literal, TypedDict

from weft._moments import Moment
from weft._views import Job

Duration = str | timedelta


def as_text(value: object) -> str:
    """What the API takes for a spec's value that JSON has no form for."""
    if isinstance(value, timedelta):
        return f"PT{value.total_seconds():.3f}S"
    if isinstance(value, Job):
        return value.id
    raise TypeError(f"a spec cannot hold a {type(value).__name__}: give text, a number, a timedelta or a Job")


class _Paths(TypedDict):
    source: str
    target: str


class Mount(_Paths, total=False):
    readOnly: bool


class GpuRange(TypedDict):
    min: int
    max: int


class Checkpoint(TypedDict, total=False):
    mode: Literal["cooperative", "none"]
    signal: str
    interval: Duration
    grace: Duration


class _Count(TypedDict):
    count: int


class Array(_Count, total=False):
    maxRunning: int


class _Launch(TypedDict, total=False):
    command: list[str]
    image: str
    imagePullSecret: str
    bundle: str
    workdir: str
    env: dict[str, str]
    secretEnv: dict[str, str]
    mounts: list[Mount]
    gpuIds: Literal["uuid", "index"]
    gpuFraction: float
    queue: str
    after: Sequence[Job | str]


# A keyword cannot be declared in a class's body.
_Class = TypedDict("_Class", {"class": Literal["on_demand", "spot"]}, total=False)


class JobSpec(_Launch, _Class, total=False):
    name: str
    type: Literal["training", "batch_inference", "quantization"]
    queues: list[str]
    labels: dict[str, str]
    gpus: int | GpuRange
    cpus: int
    memory: str
    priority: int
    checkpoint: Checkpoint
    isolation: Literal["shared", "exclusive"]
    gpuHours: float
    timeLimit: Duration
    finishBy: Moment
    notBefore: Moment
    retries: int
    evictable: bool
    idleTimeout: Duration
    noOutputTimeout: Duration
    ports: list[int]
    features: dict[str, float | str]
    afterAny: Sequence[Job | str]
    array: Array


class JobUpdate(TypedDict, total=False):
    timeLimit: Duration | None
    finishBy: Moment | None
    priority: int


class ServiceSpec(_Launch, total=False):
    gpusPerReplica: int
    minReplicas: int
    maxReplicas: int
    requestsPerSecondPerReplica: float
    concurrencyPerReplica: float
    maxSwap: int
    healthPath: str
    startupTimeout: Duration
    drainTimeout: Duration
    timeZone: str
    strict: bool
    shortfallBudget: float
