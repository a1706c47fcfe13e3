"""Stand-ins for a pipeline's programs. The model is one weight, which should come to equal the slope of a line."""

import json
import math
import os
import sys
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from weft import checkpoint

SLOPE = math.pi
STEPS = 200
RATE = 0.05
LEVELS_PER_UNIT = 16
SAMPLES = Path("samples.json")
TRAINED = Path("trained.json")
MODEL = Path("model.json")


def prepare() -> None:
    SAMPLES.write_text(json.dumps([(x, SLOPE * x) for x in range(1, 11)]))


def train() -> None:
    samples = json.loads(SAMPLES.read_text())
    state = checkpoint.load(lambda path: json.loads(path.read_text())) or {"step": 0, "weight": 0.0}
    while state["step"] < STEPS:
        x, y = samples[state["step"] % len(samples)]
        state["weight"] += RATE * (y / x - state["weight"])
        state["step"] += 1
        checkpoint.save_if_asked(lambda path: path.write_text(json.dumps(state)))
    TRAINED.write_text(json.dumps(state["weight"]))


def quantize() -> None:
    weight = json.loads(TRAINED.read_text())
    MODEL.write_text(json.dumps(round(weight * LEVELS_PER_UNIT) / LEVELS_PER_UNIT))


def evaluate(max_error: float) -> None:
    x = 2 ** -int(os.environ["WEFT_ARRAY_INDEX"])
    error = abs(json.loads(MODEL.read_text()) - SLOPE) * x
    print(f"the error at {x} is {error:.4f}")
    sys.exit(0 if error <= max_error else 1)


def clean_up() -> None:
    """A stage that has not succeeded keeps its input, since a rerun does not repeat the stage that made it."""
    if TRAINED.exists() or MODEL.exists():
        SAMPLES.unlink(missing_ok=True)
    if MODEL.exists():
        TRAINED.unlink(missing_ok=True)


def serve() -> None:
    """On loopback, where the hosts of `weft up` are."""
    ThreadingHTTPServer(("127.0.0.1", int(os.environ["WEFT_PORT"])), SimpleHTTPRequestHandler).serve_forever()


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["prepare"]:
            prepare()
        case ["train"]:
            train()
        case ["quantize"]:
            quantize()
        case ["evaluate", most]:
            evaluate(float(most))
        case ["clean-up"]:
            clean_up()
        case ["serve"]:
            serve()
        case _:
            sys.exit("usage: stages.py prepare | train | quantize | evaluate MAX_ERROR | clean-up | serve")
