package dev.weft.client.api;

import dev.weft.client.api.ApiFailure.Kind;
import dev.weft.contracts.api.Page;
import dev.weft.contracts.files.BundleRequest;
import dev.weft.contracts.files.BundleView;
import dev.weft.contracts.files.FileListing;
import dev.weft.contracts.files.JobFile;
import dev.weft.contracts.json.Json;
import java.time.Duration;
import java.util.function.Supplier;
import tools.jackson.databind.JsonNode;

/** The routes of bundles and of a job's files. A long transfer should outlive a hiccup, so each of its calls is repeated. */
public final class FileCalls extends RouteGroup {

    private static final Duration RETRY_LIMIT = Duration.ofMinutes(1);

    /** Until a call has succeeded there is no progress to lose, and the user should hear soon that a host is down. */
    private static final Duration FIRST_RETRY_LIMIT = Duration.ofSeconds(10);

    private boolean hasConnected;

    FileCalls(HttpTransport transport) {
        super(transport);
    }

    public BundleView begin(String bundle, int size) {
        String body = Json.write(new BundleRequest(size));
        return Api.read(retrying(() -> transport.put("/v1/bundles/" + bundle, body)), BundleView.class);
    }

    public BundleView append(String bundle, int offset, byte[] piece) {
        String path = "/v1/bundles/" + bundle + "/content?offset=" + offset;
        return Api.read(retrying(() -> transport.putBytes(path, piece)), BundleView.class);
    }

    public Page<JsonNode> bundles() {
        return pages("/v1/bundles", Query.NONE, Api.ALL);
    }

    public void deleteBundle(String bundle) {
        transport.delete("/v1/bundles/" + bundle);
    }

    public FileListing list(String job, Query file) {
        return Api.read(retrying(() -> transport.get(JobCalls.path(job) + "/files" + file)), FileListing.class);
    }

    public byte[] read(String job, Query file, long offset) {
        String path = JobCalls.path(job) + "/files/content" + file.with("offset", offset);
        return retrying(() -> transport.getBytes(path, JobFile.PIECE_BYTES));
    }

    private <T> T retrying(Supplier<T> call) {
        var budget = new WaitBudget(hasConnected ? RETRY_LIMIT : FIRST_RETRY_LIMIT);
        while (true) {
            try {
                T reply = call.get();
                hasConnected = true;
                return reply;
            } catch (ApiFailure failure) {
                boolean hasNoStack = !hasConnected && failure.kind() == Kind.UNREACHABLE;
                if (failure.kind() == Kind.REFUSED || hasNoStack || budget.isSpent()) {
                    throw failure;
                }
                budget.pause();
            }
        }
    }
}
