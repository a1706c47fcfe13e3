package dev.weft.client.services;

import static dev.weft.client.command.DisplayFormat.NONE;
import static java.util.Objects.requireNonNullElse;

import dev.weft.client.command.DisplayFormat;
import dev.weft.client.console.Table;
import dev.weft.contracts.jobs.Reason;
import dev.weft.contracts.services.Load;
import dev.weft.contracts.services.ReplicaView;
import dev.weft.contracts.services.Rollout;
import dev.weft.contracts.services.ServiceSpec;
import dev.weft.contracts.services.ServiceView;
import java.io.PrintWriter;
import java.math.BigDecimal;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Services, as people read them. */
final class ServiceLines {
    private ServiceLines() {}

    static void list(List<ServiceView> services, PrintWriter out) {
        Table table = new Table().row("NAME", "READY", "WANTED", "RANGE", "LOAD", "ROLLOUT", "USER", "REASON");
        for (ServiceView service : services) {
            table.row(
                    service.name(),
                    service.readyReplicas(),
                    requireNonNullElse(service.wantedReplicas(), NONE),
                    range(service.spec()),
                    load(service),
                    service.rollout() == null ? NONE : service.rollout().state().wireName(),
                    service.user(),
                    message(service.reason()));
        }
        table.print(out);
    }

    static void show(ServiceView service, PrintWriter out) {
        ServiceSpec spec = service.spec();
        Table facts = new Table()
                .row(
                        "Service",
                        service.name() + ", revision " + service.revision() + " of "
                                + DisplayFormat.moment(service.updatedAt()))
                .row("Owner", service.user() + ", in the queue " + spec.queue())
                .row(
                        "Runs",
                        (spec.launch().image() == null ? "" : spec.launch().image() + " ")
                                + DisplayFormat.command(spec.launch().command()))
                .row("Proxy", "/v1/services/" + service.name() + "/proxy/")
                .row(
                        "Replicas",
                        "%d ready, %s wanted, of %s; GPUs each: %s"
                                .formatted(
                                        service.readyReplicas(),
                                        requireNonNullElse(service.wantedReplicas(), NONE),
                                        range(spec),
                                        DisplayFormat.amount(requireNonNullElse(
                                                spec.gpuFraction(), (double) spec.gpusPerReplica()))))
                .row(
                        "Load",
                        load(service) + "; a replica takes "
                                + figure(
                                        spec,
                                        requireNonNullElse(
                                                spec.concurrencyPerReplica(),
                                                requireNonNullElse(spec.requestsPerSecondPerReplica(), 0.0))))
                .row("Lending", lending(spec))
                .row("Start time", service.startTime() == null ? NONE : DisplayFormat.span(service.startTime()))
                .row("Rollout", rollout(service.rollout()));
        service.after().forEach(id -> facts.row("After", id));
        if (service.reason() != null) {
            facts.row("Reason", service.reason().message());
        }
        facts.print(out);
        if (!service.replicas().isEmpty()) {
            out.println();
            Table replicas = new Table().row("REPLICA", "STATE", "HOST", "ENDPOINT", "REASON");
            for (ReplicaView replica : service.replicas()) {
                replicas.row(
                        replica.id(),
                        replica.state().wireName() + (replica.upToDate() ? "" : ", outdated"),
                        requireNonNullElse(replica.host(), NONE),
                        requireNonNullElse(replica.endpoint(), NONE),
                        message(replica.reason()));
            }
            replicas.print(out);
        }
    }

    private static String lending(ServiceSpec spec) {
        return spec.strict()
                ? "strict: only to spot jobs, and to jobs whose time limit ends in time"
                : "may leave "
                        + BigDecimal.valueOf(spec.shortfallBudget())
                                .stripTrailingZeros()
                                .toPlainString() + "% of its demand unmet";
    }

    private static String rollout(@Nullable Rollout rollout) {
        if (rollout == null) {
            return NONE;
        }
        return rollout.state().wireName()
                + (rollout.reason() == null ? "" : ": " + rollout.reason().message());
    }

    private static String range(ServiceSpec spec) {
        return spec.minReplicas() + "-" + spec.maxReplicas();
    }

    private static String load(ServiceView service) {
        return service.currentLoad() == null ? NONE : figure(service.spec(), service.currentLoad());
    }

    private static String figure(ServiceSpec spec, double load) {
        return String.format(Locale.ROOT, spec.load() == Load.CONCURRENCY ? "%.1f open" : "%.1f/s", load);
    }

    private static String message(@Nullable Reason reason) {
        return reason == null ? "" : reason.message();
    }
}
