"""An Airflow DAG whose task runs a job on Weft. Its workers need the client, WEFT_URL and WEFT_TOKEN."""

import weft
from airflow.sdk import dag, get_current_context, task


@task(retries=3)
def train() -> str:
    context = get_current_context()
    ti = context["ti"]
    key = weft.idempotency_key(ti.dag_id, ti.run_id, ti.task_id, str(ti.map_index))
    spec: weft.JobSpec = {"command": ["sh", "-c", context["params"]["script"]], "timeLimit": "6h"}
    client = weft.Client()
    return client.wait(client.submit(spec, key=key, retry_failed=True)).id


@dag(params={"script": "echo training"})
def fine_tune() -> None:
    train()


fine_tune()
