package dev.weft.executor.join;

import static java.util.Objects.requireNonNull;

import dev.weft.contracts.access.HostProtocol;
import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.jobs.JobSpec;
import dev.weft.executor.work.SecretSource;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/** Fetches an attempt's secrets in the background, and keeps them only in memory, until its launch takes them. */
public final class FetchedSecrets implements SecretSource, AutoCloseable {
    /** Values that no launch has taken after this time belong to withdrawn work, and are dropped. */
    private static final Duration KEEP = Duration.ofMinutes(1);

    private static final NotYet FETCHING = new NotYet("fetching its secrets");

    private final ExecutorService threads =
            Executors.newCachedThreadPool(new CustomizableThreadFactory("weft-secrets-"));
    private final Map<Key, Fetch> fetches = new ConcurrentHashMap<>();
    private final Function<String, HostApi> sourceOfHost;

    private record Key(String host, AttemptId id) {}

    private record Fetch(CompletableFuture<Answer> answer, NotYet meanwhile) {}

    FetchedSecrets(Function<String, HostApi> sourceOfHost) {
        this.sourceOfHost = sourceOfHost;
    }

    @Override
    public Answer of(String host, Assignment assignment) {
        var key = new Key(host, assignment.id());
        Fetch fetch = fetches.get(key);
        if (fetch == null) {
            return begin(key, assignment, FETCHING);
        }
        if (!fetch.answer().isDone()) {
            return fetch.meanwhile();
        }
        fetches.remove(key);
        Answer answer = fetch.answer().join();
        return answer instanceof NotYet failed ? begin(key, assignment, failed) : answer;
    }

    @Override
    public void close() {
        threads.shutdownNow();
    }

    private NotYet begin(Key key, Assignment assignment, NotYet meanwhile) {
        var fetch = new Fetch(CompletableFuture.supplyAsync(() -> fetch(key, assignment.spec()), threads), meanwhile);
        fetches.put(key, fetch);
        CompletableFuture.delayedExecutor(KEEP.toMillis(), TimeUnit.MILLISECONDS)
                .execute(() -> fetches.remove(key, fetch));
        return meanwhile;
    }

    private Answer fetch(Key key, JobSpec spec) {

        try {
            Map<String, String> values = sourceOfHost
                    .apply(key.host())
                    .secrets(key.id().jobId(), key.id().number())
                    .orElseThrow(() -> new IOException("the reply is empty"))
                    .byName();
            if (!values.keySet().containsAll(spec.launch().secretNames())) {
                return new Missing(
                        "the stack does not have the job's secrets, as for a job from after the backup that it was restored from");
            }
            Map<String, String> env = new HashMap<>();
            spec.launch().secretEnv().forEach((variable, name) -> env.put(variable, requireNonNull(values.get(name))));
            return new Values(
                    env,
                    spec.launch().imagePullSecret() == null
                            ? null
                            : values.get(spec.launch().imagePullSecret()));
        } catch (IOException failure) {
            return failure instanceof GatewayClient.Refusal refusal
                            && refusal.code().equals(HostProtocol.NO_SUCH_SECRET)
                    ? new Missing(GatewayClient.describe(refusal))
                    : new NotYet("waiting for its secrets: " + GatewayClient.describe(failure));
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
            return FETCHING;
        }
    }
}
