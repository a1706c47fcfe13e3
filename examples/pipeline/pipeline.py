"""Fine-tunes a model, quantizes it, evaluates it, and rolls it out if it passes. The stages are stand-ins."""

import argparse
import sys
from pathlib import Path

import weft

STAGES = Path(__file__).resolve().with_name("stages.py")
TEST_SETS = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for this run's files; the same folder again is the same run")
    parser.add_argument("--max-error", default="0.05", help="the most that a test set may show")
    options = parser.parse_args()
    folder = options.folder.resolve()
    if not folder.exists():
        folder.mkdir(parents=True)
        # A job whose token has no uid writes only where anyone may.
        folder.chmod(0o1777)
    client = weft.Client()

    def stage(name: str, spec: weft.JobSpec, *arguments: str) -> weft.Job:
        spec["name"] = name
        spec["command"] = [sys.executable, str(STAGES), name, *arguments]
        spec["workdir"] = str(folder)
        spec["labels"] = {"run": folder.name}
        spec["timeLimit"] = "5m"
        job = client.submit(spec, key=weft.idempotency_key(str(folder), name))
        print(name, job.id)
        return job

    tuned = stage("fine-tune", {"gpus": 2, "class": "spot", "checkpoint": {"mode": "cooperative"}})
    small = stage("quantize", {"type": "quantization", "after": [tuned.id]})
    scores = stage(
        "evaluate",
        {"type": "batch_inference", "after": [small.id], "array": {"count": TEST_SETS, "maxRunning": 2}},
        options.max_error,
    )
    client.wait(scores)

    client.put_service(
        "model",
        {"command": [sys.executable, str(STAGES), "serve"], "workdir": str(folder), "healthPath": "/model.json"},
    )
    print("model has", client.wait_for_rollout("model").ready_replicas, "ready")


if __name__ == "__main__":
    try:
        main()
    except (weft.WeftError, ValueError) as failure:
        sys.exit(str(failure))
