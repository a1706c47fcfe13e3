"""Prepares data, trains, quantizes, evaluates, cleans up, and rolls the model out if it passes.

Everything is submitted at once, so the pipeline goes on if this program is stopped. The stages are stand-ins.
Run again, it keeps the stages that succeeded, and submits the others and the clean-up anew.
"""

import argparse
import sys
from pathlib import Path

import weft

STAGES = Path(__file__).resolve().with_name("stages.py")
TEST_SETS = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for this run's files; the same folder again reruns what failed")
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
        spec.setdefault("labels", {"run": folder.name})
        spec["timeLimit"] = "5m"
        job = client.submit(spec, key=weft.idempotency_key(str(folder), name), retry_failed=True)
        print(name, job.id)
        return job

    data = stage("prepare", {"gpus": 0})
    trained = stage("train", {"gpus": 2, "class": "spot", "checkpoint": {"mode": "cooperative"}, "after": [data.id]})
    small = stage("quantize", {"type": "quantization", "after": [trained.id]})
    scores = stage(
        "evaluate",
        {"type": "batch_inference", "gpuFraction": 0.25, "after": [small.id], "array": {"count": TEST_SETS}},
        options.max_error,
    )
    # It names every stage, since a later one may be cancelled while an earlier one still runs. Its label is another,
    # so that cancelling the run by its label does not cancel the clean-up too.
    everything = [job.id for job in (data, trained, small, scores)]
    clean_up = stage("clean-up", {"gpus": 0, "afterAny": everything, "labels": {"cleans-up": folder.name}})
    serve = [sys.executable, str(STAGES), "serve"]
    client.put_service(
        "model", {"command": serve, "workdir": str(folder), "healthPath": "/model.json", "after": [scores.id]}
    )

    client.wait(clean_up)
    client.wait(scores)
    print("model has", client.wait_for_rollout("model").ready_replicas, "ready")


if __name__ == "__main__":
    try:
        main()
    except (weft.WeftError, ValueError) as failure:
        sys.exit(str(failure))
