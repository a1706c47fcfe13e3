package dev.weft.contracts.exec;

import dev.weft.contracts.jobs.LaunchSpec;
import dev.weft.contracts.schema.ApiField;
import dev.weft.contracts.schema.ApiObject;
import dev.weft.contracts.schema.Bounds;
import dev.weft.contracts.schema.CrossChecked;
import dev.weft.contracts.schema.Format;
import dev.weft.contracts.schema.JsonField;
import dev.weft.contracts.schema.TextFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A command to run inside a running job. */
@ApiObject(example = "{\"command\": [\"nvidia-smi\"]}")
public record ExecRequest(
        @ApiField(value = "The program and its arguments. A shell, if absent.", expected = LaunchSpec.COMMAND_FORM)
        List<@Format(TextFormat.ARGUMENT) String> command,

        @ApiField("The job's first, if absent.") @Nullable @Format(TextFormat.LINE)
        String host,

        @ApiField("Absent for plain pipes.") @Nullable Terminal terminal)
        implements CrossChecked {
    private static final List<String> SHELL = List.of("sh", "-c", "command -v bash >/dev/null && exec bash; exec sh");

    /** The pseudo-terminal that the command runs on. */
    public record Terminal(
            @ApiField(value = "Its height.", required = true) @Bounds(min = 1, max = 10_000)
            int rows,

            @ApiField(value = "Its width.", required = true) @Bounds(min = 1, max = 10_000)
            int columns,

            @ApiField(value = "The value of TERM.", required = true) @Format(TextFormat.NAME)
            String type) {}

    @Override
    public ExecRequest crossCheck(JsonField given) {
        LaunchSpec.checkProgram(given.child("command"));
        return command.isEmpty() ? new ExecRequest(SHELL, host, terminal) : this;
    }
}
