package dev.weft.client.fleet;

import dev.weft.client.api.Api;
import dev.weft.client.api.ApiFailure;
import dev.weft.client.api.WaitBudget;
import dev.weft.client.command.Endpoint;
import dev.weft.client.command.OutageTolerance;
import dev.weft.client.console.CommandException;
import dev.weft.client.console.Text;
import dev.weft.contracts.api.HostView;
import java.io.PrintWriter;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Waits for a drained host to be empty, and says what is still there whenever that changes. */
final class DrainWaiter {
    private final Endpoint stack;
    private final String name;
    private final @Nullable Instant orderedFor;
    private final PrintWriter notes;
    private final OutageTolerance outage;

    /** The allocator acts on an order a moment after it is stored, and until then shows the host as it was. */
    private boolean orderWasSeen;

    private String status = "the allocator has not shown the drain yet";

    /** {@code orderedFor} is the drain's time, or null for at once. */
    DrainWaiter(Endpoint stack, String name, @Nullable Instant orderedFor, PrintWriter notes) {
        this.stack = stack;
        this.name = name;
        this.orderedFor = orderedFor;
        this.notes = notes;
        outage = new OutageTolerance(OutageTolerance.LONGEST, notes);
    }

    /** Returns the empty host, or nothing if {@code budget} ran out first. Throws if waiting has become pointless. */
    Optional<JsonNode> awaitEmpty(WaitBudget budget) {
        while (true) {
            Optional<JsonNode> empty = read().filter(host -> isEmpty(Api.read(host, HostView.class)));
            if (empty.isPresent()) {
                return empty;
            } else if (budget.isSpent()) {
                notes.println("weft: timed out before " + name + " was drained: " + status);
                return empty;
            }
            budget.pause();
        }
    }

    private Optional<JsonNode> read() {
        try {
            JsonNode host = stack.api().fleet().host(name);
            outage.end();
            return Optional.of(host);
        } catch (ApiFailure failure) {
            outage.tolerate(failure);
            return Optional.empty();
        }
    }

    private boolean isEmpty(HostView host) {
        if (orderWasSeen && host.drainAt() == null) {
            throw CommandException.failed(name + " was put back in use before it was empty");
        } else if (host.state() == HostView.State.LOST) {
            throw CommandException.failed(name + " is lost, so Weft cannot tell whether its work has stopped");
        }
        orderWasSeen |= host.drainAt() != null && (orderedFor == null || orderedFor.equals(host.drainAt()));
        if (!orderWasSeen) {
            return false;
        } else if (host.state() == HostView.State.DRAINED) {
            return true;
        }
        String now = Text.printable(describe(host));
        if (!now.equals(status)) {
            status = now;
            notes.println("Waiting: " + status);
        }
        return false;
    }

    private static String describe(HostView host) {
        List<String> work = Stream.concat(
                        host.gpus().stream()
                                .flatMap(gpu -> Stream.concat(
                                        Stream.ofNullable(gpu.job()),
                                        gpu.fractions().stream().map(HostView.Fraction::job))),
                        host.cpuJobs().stream())
                .distinct()
                .toList();
        List<String> parts = new ArrayList<>();
        parts.add(work.isEmpty() ? "no work is assigned to it" : "it still has " + String.join(", ", work));
        if (host.state() == HostView.State.UNREACHABLE) {
            parts.add("it is unreachable");
        }
        Optional.ofNullable(host.reason()).ifPresent(parts::add);
        return String.join("; ", parts);
    }
}
