package dev.weft.client.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.client.command.ScriptedStack;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.json.Json;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The tests run in the module's folder, which has pom.xml and src. */
class UploadAdviceTest {

    private static final JobView FAILED = Json.read(ScriptedStack.job("j1", "failed"), JobView.class);

    @ParameterizedTest
    @ValueSource(
            strings = {
                "python3: can't open file '/d/scratch/h/job-1.1/work/pom.xml': [Errno 2] No such file or directory",
                "FileNotFoundError: [Errno 2] No such file or directory: 'src/main'",
                "ModuleNotFoundError: No module named 'src'",
                "sh: 0: cannot open pom.xml: No such file",
                "weft: the command \"./pom.xml\" was not found"
            })
    void aMissingFileThatIsHereIsPointedOut(String output) {
        assertThat(UploadAdvice.forFailure(FAILED, output)).get().asString().endsWith("--upload .");
    }

    @ParameterizedTest
    @ValueSource(strings = {"pom.xml: syntax error", "cat: /nfs/src: No such file", "No module named 'torch'"})
    void anyOtherFailureIsNot(String output) {
        assertThat(UploadAdvice.forFailure(FAILED, output)).isEmpty();
    }

    @Test
    void aSubmissionIsWarnedOnlyIfItsFolderWillBeEmpty() {
        assertThat(UploadAdvice.forCommand(Json.MAPPER.readTree("{\"command\": [\"cat\", \"pom.xml\"]}")))
                .isPresent();
        assertThat(UploadAdvice.forCommand(Json.MAPPER.readTree("{\"command\": [\"pom.xml\"], \"workdir\": \"/a\"}")))
                .isEmpty();
    }
}
