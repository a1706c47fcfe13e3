package dev.weft.admission.spec;

import dev.weft.contracts.api.Names;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.jobs.GpuIds;
import dev.weft.contracts.services.ServiceSpec;
import dev.weft.platform.web.ApiException;
import java.io.IOException;
import java.io.InputStream;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.ZoneId;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads the body of {@code PUT /v1/services/{name}}, and fills in the defaults. */
public final class ServiceReader {
    private static final int MAX_REPLICAS = 4096;
    private static final int MAX_SWAP = 1 << 20;
    private static final long MAX_LOAD = 1_000_000_000;
    private static final double DEFAULT_CONCURRENCY = 8;
    private static final Duration DEFAULT_STARTUP_TIMEOUT = Duration.ofMinutes(15);
    private static final Duration DEFAULT_DRAIN_TIMEOUT = Duration.ofMinutes(5);
    private static final Duration MAX_TIMEOUT = Duration.ofDays(2);

    /** A path and a query, in the characters that a URL may carry. */
    private static final Pattern HEALTH_PATH = Pattern.compile("/([\\w.~!$&'()*+,;=:@/?-]|%\\p{XDigit}{2})*+");

    private static final Set<String> FIELDS = Stream.concat(
                    Stream.of(
                            "queue",
                            "gpuIds",
                            "gpusPerReplica",
                            "minReplicas",
                            "maxReplicas",
                            "requestsPerSecondPerReplica",
                            "concurrencyPerReplica",
                            "maxSwap",
                            "healthPath",
                            "startupTimeout",
                            "drainTimeout",
                            "timeZone",
                            "strict",
                            "shortfallBudget"),
                    LaunchFields.NAMES.stream())
            .collect(Collectors.toUnmodifiableSet());

    private ServiceReader() {}

    public static ServiceRequest read(InputStream body) throws IOException {
        return read(body, Names.DEFAULT_QUEUE);
    }

    public static ServiceRequest read(InputStream body, String defaultQueue) throws IOException {
        Field service = Field.ofBody(body, "{\"command\": [\"serve\", \"--port\", \"$WEFT_PORT\"]}");
        service.allowOnly(FIELDS);
        LaunchFields launch = LaunchFields.read(service);
        int gpus = service.get("gpusPerReplica")
                .map(count -> count.integer(1, HostReport.MAX_GPUS))
                .orElse(1);
        int least = service.get("minReplicas")
                .map(count -> count.integer(0, MAX_REPLICAS))
                .orElse(1);
        int leastOfMost = Math.max(1, least);
        Optional<Double> rate = service.get("requestsPerSecondPerReplica").map(load -> load.positive(MAX_LOAD));
        Optional<Double> concurrency = service.get("concurrencyPerReplica").map(load -> load.positive(MAX_LOAD));
        if (rate.isPresent() && concurrency.isPresent()) {
            throw ApiException.invalid(
                    "concurrencyPerReplica",
                    "cannot be given with requestsPerSecondPerReplica: a service is sized by one");
        }
        Optional<Boolean> strict = service.get("strict").map(Field::flag);
        var spec = new ServiceSpec(
                service.get("queue")
                        .map(queue -> queue.label(Field.MAX_NAME_CHARS))
                        .orElse(defaultQueue),
                launch.image(),
                launch.imagePullSecret(),
                launch.command(),
                launch.workdir(),
                launch.env(),
                launch.secretEnv(),
                launch.mounts(),
                service.get("gpuIds").map(ids -> ids.choice(GpuIds.class)).orElse(GpuIds.INDEX),
                gpus,
                least,
                service.get("maxReplicas")
                        .map(count -> count.integer(leastOfMost, MAX_REPLICAS))
                        .orElse(leastOfMost),
                rate.orElse(null),
                rate.isPresent() ? null : concurrency.orElse(DEFAULT_CONCURRENCY),
                service.get("maxSwap").map(swap -> swap.integer(gpus, MAX_SWAP)).orElse(null),
                service.get("healthPath").map(ServiceReader::healthPath).orElse(null),
                service.get("startupTimeout")
                        .map(time -> time.duration(MAX_TIMEOUT))
                        .orElse(DEFAULT_STARTUP_TIMEOUT),
                service.get("drainTimeout")
                        .map(time -> time.duration(MAX_TIMEOUT))
                        .orElse(DEFAULT_DRAIN_TIMEOUT),
                service.get("timeZone").map(ServiceReader::timeZone).orElse(ZoneId.of("UTC")),
                strict.orElse(false),
                service.get("shortfallBudget")
                        .map(budget -> budget.fromZeroTo(ServiceSpec.MAX_SHORTFALL_BUDGET, "a percentage"))
                        .orElse(ServiceSpec.DEFAULT_SHORTFALL_BUDGET));
        return new ServiceRequest(spec, strict.isPresent());
    }

    private static String healthPath(Field field) {
        String path = field.text(Field.MAX_LABEL_CHARS);
        if (!HEALTH_PATH.matcher(path).matches()) {
            throw field.mustBe("a URL's path, such as \"/health\"");
        }
        return path;
    }

    private static ZoneId timeZone(Field field) {
        try {
            return ZoneId.of(field.text(Field.MAX_NAME_CHARS));
        } catch (DateTimeException unknown) {
            throw field.mustBe("a time zone, such as \"Europe/London\" or \"UTC\"");
        }
    }
}
