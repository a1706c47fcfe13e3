"""What can be submitted. The names are the API's, which checks the values."""

from typing import Literal, TypedDict

from weft._moments import Moment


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
    interval: str
    grace: str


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
    after: list[str]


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
    timeLimit: str
    finishBy: Moment
    notBefore: Moment
    retries: int
    evictable: bool
    idleTimeout: str
    noOutputTimeout: str
    ports: list[int]
    features: dict[str, float | str]
    afterAny: list[str]
    array: Array


class JobUpdate(TypedDict, total=False):
    timeLimit: str | None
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
    startupTimeout: str
    drainTimeout: str
    timeZone: str
    strict: bool
    shortfallBudget: float
