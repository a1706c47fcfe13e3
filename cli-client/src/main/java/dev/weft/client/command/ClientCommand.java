package dev.weft.client.command;

import dev.weft.client.api.ApiFailure;
import dev.weft.client.console.CommandException;
import dev.weft.client.console.Text;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** A command that talks to a stack. */
public abstract class ClientCommand implements Callable<Integer> {
    @Option(
            names = "--data",
            paramLabel = "DIR",
            description = "Talk to the local stack with this data folder, even if WEFT_URL is set.")
    private @Nullable Path data;

    private Map<String, String> environment = System.getenv();

    /** For output that need not be valid text, which picocli's writer cannot carry. */
    protected PrintStream rawOut = System.out;

    protected InputStream rawIn = System.in;

    /** Replaces the environment variables, which a caller in the same process cannot set. */
    public void useEnvironment(Map<String, String> variables) {
        environment = variables;
    }

    protected Map<String, String> environment() {
        return environment;
    }

    /** The option to add to a suggested command so that it reaches the same stack, or an empty string. */
    protected String stackOption() {
        return data == null ? "" : " --data " + Text.shellWord(data.toString());
    }

    /** Returns the exit code. */
    protected abstract int run(Endpoint stack);

    /** Refuses bad input. It runs first, so that a mistake is named even when no stack is up. */
    protected void checkInput() {}

    @Override
    public Integer call() {
        checkInput();
        Endpoint stack = Endpoint.find(data, environment);
        try {
            return run(stack);
        } catch (ApiFailure failure) {
            if (failure.kind() == ApiFailure.Kind.UNREACHABLE
                    && stack instanceof Endpoint.Local local
                    && local.folder().running().isPresent()) {
                throw CommandException.failed("the stack on " + local.folder()
                        + " is starting or stopping: try again once 'weft up' says that it is ready");
            }
            throw failure.forUser();
        }
    }
}
