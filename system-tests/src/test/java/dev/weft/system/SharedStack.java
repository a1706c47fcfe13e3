package dev.weft.system;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;
import org.springframework.util.FileSystemUtils;

/**
 * One {@code weft up --hosts 2x8 --listen 127.0.0.1}, with HTTPS too, for every class that needs no restart, since a boot costs more
 * than most classes do. A constructor or a method asks for the {@link LocalStack}, for its admin as a {@link Caller},
 * or for the {@link Podman} of its hosts, which skips the test where there is none.
 *
 * <p>The jobs that a class leaves unfinished are cancelled. The class itself undoes whatever else would change where
 * the next one's jobs run: services, queues' guarantees, drains and pool settings. Ended jobs stay in the history.
 */
final class SharedStack implements ParameterResolver, BeforeAllCallback, AfterAllCallback {
    /** Classes run side by side, and each has this stack to itself. */
    private static final Semaphore TURN = new Semaphore(1, true);

    private record Running(Path folder, Optional<Podman> podman, LocalStack stack) implements AutoCloseable {
        @Override
        public void close() throws Exception {
            try {
                stack.close();
            } finally {
                podman.ifPresent(Podman::close);
            }
            FileSystemUtils.deleteRecursively(folder);
        }
    }

    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
        return List.of(LocalStack.class, Caller.class, Podman.class)
                .contains(parameter.getParameter().getType());
    }

    @Override
    public Object resolveParameter(ParameterContext parameter, ExtensionContext context) {
        Running running = store(context).computeIfAbsent(Running.class, key -> boot(), Running.class);
        Class<?> type = parameter.getParameter().getType();
        if (type == Podman.class) {
            return running.podman().orElseGet(() -> Assumptions.abort("needs root, Podman and static BusyBox"));
        }
        return type == Caller.class ? running.stack().admin() : running.stack();
    }

    @Override
    public void beforeAll(ExtensionContext context) throws InterruptedException {
        TURN.acquire();
    }

    @Override
    public void afterAll(ExtensionContext context) {
        try {
            cancelLeftovers(store(context).get(Running.class, Running.class));
        } finally {
            TURN.release();
        }
    }

    private static void cancelLeftovers(Running running) {
        if (running != null) {
            Caller admin = running.stack().admin();
            List<String> unfinished = admin.client().list().stream()
                    .filter(job -> !job.state().hasEnded())
                    .map(job -> admin.client().cancel(job.id()).id())
                    .toList();
            unfinished.forEach(admin::awaitEnd);
        }
    }

    /** JUnit closes what the root's store holds once the last class has run. */
    private static ExtensionContext.Store store(ExtensionContext context) {
        return context.getRoot().getStore(ExtensionContext.Namespace.create(SharedStack.class));
    }

    private static Running boot() {
        try {
            Path folder = Files.createTempDirectory("weft-shared");
            // Jobs of other users pass through it.
            Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwx--x--x"));
            Optional<Podman> podman = Podman.start(Files.createDirectory(folder.resolve("engine")));
            var stack = new LocalStack(Files.createDirectory(folder.resolve("stack")));
            var running = new Running(folder, podman, stack);
            try {
                podman.ifPresent(engine -> stack.environment.putAll(engine.settings()));
                // So that a test can ask the gateway for its routes.
                stack.environment.merge(
                        "JDK_JAVA_OPTIONS",
                        " -Dmanagement.endpoints.web.exposure.include=health,mappings",
                        String::concat);
                stack.up("--listen", "127.0.0.1", "--tls-port", "0");
                stack.environment.remove("JDK_JAVA_OPTIONS");
                // The commands that tests start later are no hosts of this engine.
                podman.ifPresent(engine ->
                        stack.environment.keySet().removeAll(engine.settings().keySet()));
                return running;
            } catch (IOException | RuntimeException | AssertionError failure) {
                try (running) {
                    throw failure;
                }
            }
        } catch (Exception failure) {
            throw new IllegalStateException("the shared stack did not start", failure);
        }
    }
}
