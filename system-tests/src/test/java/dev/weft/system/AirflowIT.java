package dev.weft.system;

import static dev.weft.system.Python.succeed;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.json.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** The example DAG under a real Airflow. */
@ExtendWith(SharedStack.class)
@Tag("slow")
class AirflowIT {
    private static final Path AIRFLOW = Path.of(
            System.getenv().getOrDefault("XDG_CACHE_HOME", System.getProperty("user.home") + "/.cache"),
            "weft-tools/airflow/bin/airflow");
    private static final Path DAGS = Jvm.ROOT.resolve("examples/airflow");

    @TempDir
    Path folder;

    @Test
    void theManualShowsTheTaskThatIsTested() throws IOException {
        String dag = Files.readString(DAGS.resolve("fine_tune.py"));

        assertThat(Files.readString(Jvm.ROOT.resolve("docs/python.md")))
                .contains(
                        dag.substring(dag.indexOf("@task"), dag.indexOf("@dag")).strip());
    }

    @Test
    void aRetryAfterTheCauseWasMendedRunsANewJob(Caller admin) throws IOException {
        assumeTrue(Files.isExecutable(AIRFLOW), "needs Airflow, which .ci/run installs");
        String failsOnce = "[ -e '%1$s' ] || { touch '%1$s'; exit 1; }".formatted(folder.resolve("mended"));

        airflow(admin, "db", "migrate");
        String said = airflow(admin, "dags", "test", "fine_tune", "--conf", Json.write(Map.of("script", failsOnce)));

        assertThat(admin.client().list())
                .as(said)
                .filteredOn(job -> job.spec().launch().command().contains(failsOnce))
                .extracting(JobView::state)
                .containsExactly(JobState.SUCCEEDED, JobState.FAILED);
    }

    private String airflow(Caller caller, String... arguments) throws IOException {
        List<String> start = List.of(
                "env",
                "AIRFLOW_HOME=" + folder,
                "AIRFLOW__CORE__DAGS_FOLDER=" + DAGS,
                "AIRFLOW__CORE__LOAD_EXAMPLES=False",
                "AIRFLOW__CORE__DEFAULT_TASK_RETRY_DELAY=1",
                "SCARF_ANALYTICS=false",
                "PYTHONPATH=" + Jvm.ROOT.resolve("clients/python/src"),
                "PYTHONDONTWRITEBYTECODE=1",
                AIRFLOW.toString());
        return succeed(new Python(folder, caller)
                .start(Stream.concat(start.stream(), Stream.of(arguments)).toArray(String[]::new)));
    }
}
