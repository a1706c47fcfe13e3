package dev.weft.client.slurm;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.client.command.ScriptedStack;
import dev.weft.client.command.ScriptedStack.Run;
import dev.weft.client.console.RootCommand;
import dev.weft.client.jobs.RunCommand;
import dev.weft.client.jobs.SubmitCommand;
import dev.weft.contracts.jobs.JobRequest;
import dev.weft.contracts.json.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneId;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class SbatchCommandTest {
    @RegisterExtension
    final ScriptedStack stack = new ScriptedStack(
            () -> RootCommand.with(List.of(SbatchCommand.class, SubmitCommand.class, RunCommand.class)));

    @TempDir
    Path folder;

    /** One reply serves as the dry run, as the pool's hosts and as the accepted job. */
    @BeforeEach
    void aPoolOfEightGpuHosts() {
        String gpus = String.join(",", Collections.nCopies(8, "{\"index\":0,\"healthy\":true}"));
        stack.replies("{\"id\":\"job-1\",\"pool\":\"default\",\"items\":[{\"pretend\":true,\"gpus\":[" + gpus
                + "]}],\"next\":null}");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --gres=gpu:4 --time=1-2:30                     | {"gpus":4,"timeLimit":"PT26H30M","name":"train.sh"}
            --gres gpu -t 0                                | {"gpus":1,"timeLimit":null,"cpus":null}
            -N2 --gpus-per-node=h200:8 -c4 --tasks-per-node 8 | {"gpus":16,"cpus":32}
            -G 16 --mem-per-gpu=10G --cpus-per-gpu=2       | {"gpus":16,"cpus":16,"memory":"80G"}
            -n16 --gpus-per-task=1                         | {"gpus":16}
            -n16 --ntasks-per-node=8 --gres=gpu:8          | {"gpus":16}
            -N 1-4 --gres=gpu:2 --exclusive                | {"gpus":2,"isolation":"exclusive"}
            -n3 -c2 --mem-per-cpu=500                      | {"gpus":0,"cpus":6,"memory":"3000M"}
            --gres=gpu:4 --mem-per-cpu=4G                  | {"gpus":4,"cpus":1,"memory":"4G"}
            --gres=gpu:4 --mem-per-cpu=0                   | {"gpus":4,"cpus":null,"memory":null}
            -J 'a b' -p vision --mem=0 # --hold            | {"gpus":0,"cpus":1,"name":"a b","queue":"vision","memory":null}
            -a 1,5-9:2,5%2 -d afterok:a:b,afterok:c        | {"array":{"count":4,"maxRunning":2},"after":["a","b","c"]}
            --deadline=now+8hours                          | {"finishBy":"+PT28800S"}
            -d afterany:a:b,afterok:c                      | {"afterAny":["a","b"],"after":["c"]}
            -b now+1hour                                   | {"notBefore":"+PT3600S"}
            -p a,b -G8                                     | {"gpus":8,"queues":["a","b"],"queue":null}
            --no-requeue                                   | {"class":null,"evictable":false}
            --requeue -D /data                             | {"class":"spot","retries":null,"workdir":"/data"}
            """)
    void directivesBecomeFields(String directives, String fields) throws IOException {
        Run run = stack.weft("sbatch", script(directives));

        assertThat(run.out()).as(run.err()).isEqualToIgnoringNewLines("job-1");
        JsonNode job = submitted();
        for (Map.Entry<String, JsonNode> field : Json.MAPPER.readTree(fields).properties()) {
            assertThat(job.get(field.getKey()))
                    .as(field.getKey())
                    .isEqualTo(field.getValue().isNull() ? null : field.getValue());
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            -N2 --gres=gpu:4               | only into whole hosts: ask for 8 on each node
            -p a,b -N1 -G16                | in b, the script asks for 16 GPUs on a node
            -p a,                          | names between commas
            -N1 -G16                       | largest host has 8
            -G12                           | only into whole hosts
            -N2                            | CPU job on one host
            -G4 --gpus-per-node=8          | --gpus=4 is not 8 for each
            -N2 -n1 --gres=gpu:8           | more than its 1 tasks
            --gres=gpu:1,nvme:100          | only whole GPUs
            --dependency=afternotok:job-1  | only for jobs to succeed
            -d afterok:a?afterok:b         | only for jobs to succeed
            --begin=later                  | --begin=later must be such as
            --hold                         | --hold is refused
            -w node7                       | --nodelist=node7 is refused
            --colour=red                   | line 2: --colour is not an option of sbatch
            hetjob                         | "hetjob" is not an option
            --mem=1G --mem-per-cpu=1G      | cannot be given with
            --mem=lots                     | must be megabytes
            --array=0-999999999            | more than 1000 indexes
            --array=5-1                    | ends before it begins
            --deadline=13/45                | must be such as 07:00
            --time=soon                    | --time=soon must be
            -J "open                       | a quote is not closed
            --time                         | --time needs a value
            """)
    void whatWouldChangeTheResultIsRefused(String directives, String cause) throws IOException {
        Run run = stack.weft("sbatch", script(directives));

        assertThat(run.exitCode()).isEqualTo(2);
        assertThat(run.err()).contains(cause);
        assertThat(stack.requests).noneMatch(request -> request.line().equals("POST /v1/jobs"));
    }

    @ParameterizedTest
    @CsvSource({
        "07:00, 07:00",
        "7:30PM, 19:30",
        "12:05am, 0:05",
        "teatime, 16:00",
        "2031-03-01, 2031-03-01T00:00",
        "03/01/31-07:00, 2031-03-01T07:00"
    })
    void aDeadlineIsInTheCallersZone(String given, String sent) throws IOException {
        Run run = stack.weft("sbatch", script("--deadline=" + given));

        assertThat(submitted().path("finishBy").asString()).isEqualTo(sent + " " + ZoneId.systemDefault());
        assertThat(run.err()).contains("a job that will miss it still runs");
    }

    @Test
    void aPartitionWhoseHostsWouldSplitTheJobInAnotherWayIsLeftOut() throws IOException {
        // Each partition takes a dry run and a list of hosts, and the first reply is scripted already.
        for (int gpus : List.of(8, 4)) {
            stack.replies("{\"id\":\"job-1\",\"pool\":\"p\",\"items\":[{\"pretend\":true,\"gpus\":["
                    + String.join(",", Collections.nCopies(gpus, "{\"index\":0,\"healthy\":true}"))
                    + "]}],\"next\":null}");
        }

        Run run = stack.weft("sbatch", script("-p big,small --gres=gpu:8"));

        assertThat(run.err()).contains("the partition small is left out", "largest host has 4");
        assertThat(submitted().path("queue").asString()).isEqualTo("big");
    }

    @Test
    void eachIgnoredDirectiveIsNamed() throws IOException {
        Run run = stack.weft("sbatch", script("--mail-type=END -A lab --gres=gpu:a100:1\ntrue\n#SBATCH --time=5"));

        assertThat(run.exitCode()).isZero();
        assertThat(run.err())
                .contains("--mail-type=END is ignored", "--account=lab is ignored", "a100:1 is ignored")
                .contains("line 4: #SBATCH --time=5 is ignored");
    }

    @Test
    void theCommandLineWinsOverVariablesWhichWinOverTheScript() throws IOException {
        stack.environment.putAll(Map.of("SBATCH_PARTITION", "variable", "SBATCH_TIMELIMIT", "7", "SEED", "1"));

        String script = script("-p script -t 5 --mem-per-cpu=1G -C a100");
        stack.weft("sbatch", "-p", "line", "--env", "SEED=2", "--mem=2G", "--constraint=", script, "--mem=3G");

        JsonNode job = submitted();
        assertThat(List.of("/queue", "/timeLimit", "/memory", "/env/SEED", "/command/4"))
                .map(path -> job.at(path).asString())
                .containsExactly("line", "PT7M", "2G", "2", "--mem=3G");
        assertThat(job.path("env").has("WEFT_TOKEN")).isFalse();
    }

    @Test
    void aVariableSwitchesAnOptionOnOrIsNamed() throws IOException {
        stack.environment.putAll(
                Map.of("SBATCH_EXCLUSIVE", "1", "SBATCH_NO_REQUEUE", "yes", "SBATCH_WAIT", "0", "SBATCH_DEBUG", "2"));

        Run run = stack.weft("sbatch", script("-G1 --requeue"));

        assertThat(run.err()).contains("SBATCH_DEBUG is ignored");
        assertThat(submitted().path("isolation").asString()).isEqualTo("exclusive");
        assertThat(submitted().has("class")).isFalse();
    }

    @Test
    void weftsOwnOptionsOverrideWhatRequeueImplies() throws IOException {
        String script = script("-G1 --requeue");

        Run run = stack.weft("sbatch", "--checkpoint", "cooperative", "--checkpoint-signal=USR1", script);

        assertThat(run.err()).contains("--class", "--checkpoint cooperative");
        assertThat(List.of("/class", "/checkpoint/mode", "/checkpoint/signal"))
                .map(path -> submitted().at(path).asString())
                .containsExactly("spot", "cooperative", "USR1");

        stack.weft("sbatch", "--class", "on_demand", script);

        assertThat(submitted().path("class").asString()).isEqualTo("on_demand");
        assertThat(submitted().has("checkpoint")).isFalse();
    }

    @Test
    void theLargestArrayLeavesRoomForTheCallersVariables() {
        stack.environment.put("LARGE", "x".repeat(5000));

        stack.weft("sbatch", "--array=0-999", "--wrap", "echo private");

        assertThat(Json.write(submitted()).length()).isLessThan((16 << 20) / 1000 - 500);
        assertThat(submitted().path("command").toString()).doesNotContain("private");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {"'#!/bin/sh\r\ntrue\r\n'|CRLF", "'\uFEFF#!/bin/sh\n'|byte-order mark", "true|first line"})
    void aScriptThatNoShellCouldRunIsRefused(String text, String cause) throws IOException {
        Run run = stack.weft(
                "sbatch", Files.writeString(folder.resolve("bad.sh"), text).toString());

        assertThat(run.exitCode()).isEqualTo(2);
        assertThat(run.err()).contains(cause);
    }

    @Test
    void submitAndRunPointABatchScriptToSbatch() throws IOException {
        String script = script("--gres=gpu:4\n#SBATCH --time=1:00:00");

        assertThat(List.of(stack.weft("submit", script), stack.weft("run", "bash", script)))
                .allMatch(run -> run.exitCode() == 2 && run.err().contains("weft sbatch " + script));
        assertThat(stack.requests).isEmpty();

        Run translated = stack.weft("submit", "--gpus", "4", script);
        assertThat(translated.exitCode()).isZero();
        assertThat(translated.err()).contains("weft sbatch");
    }

    private String script(String directives) throws IOException {
        return Files.writeString(folder.resolve("train.sh"), "#!/bin/sh\n#SBATCH " + directives + "\ntrue\n")
                .toString();
    }

    /** The last request's body, which must pass the API's checks. */
    private JsonNode submitted() {
        JsonNode job = Json.MAPPER.readTree(
                stack.requests.get(stack.requests.size() - 1).body());
        assertThat(JobRequest.read(job, "default").spec().launch().command()).isNotEmpty();
        return job;
    }
}
