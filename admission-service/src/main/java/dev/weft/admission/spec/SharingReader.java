package dev.weft.admission.spec;

import dev.weft.contracts.api.Names;
import dev.weft.contracts.json.Durations;
import dev.weft.contracts.sharing.PoolSpec;
import dev.weft.contracts.sharing.QueueSpec;
import dev.weft.platform.web.ApiException;
import dev.weft.scheduling.model.Problem;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads the bodies of {@code PUT /v1/queues/NAME} and {@code PUT /v1/pools/NAME}, and fills in the defaults. */
public final class SharingReader {
    private static final long MAX_WEIGHT = 1_000_000;
    private static final long MAX_PRICE = 1_000_000_000;

    private SharingReader() {}

    public static QueueSpec queue(InputStream body) throws IOException {
        Field queue = Field.ofBody(body, "{\"guaranteedGpus\": 8}");
        queue.allowOnly(Set.of(
                "pool",
                "members",
                "guaranteedGpus",
                "maxGpus",
                "maxGpusPerUser",
                "weight",
                "maxPriority",
                "defaultTimeLimit",
                "maxTimeLimit",
                "reclaimWithin",
                "strict"));
        var spec = new QueueSpec(
                queue.get("pool").map(pool -> pool.label(Field.MAX_NAME_CHARS)).orElse(Names.DEFAULT_POOL),
                queue.get("members").map(SharingReader::members).orElse(null),
                queue.get("guaranteedGpus")
                        .map(gpus -> gpus.integer(0, SpecReader.MAX_GPUS))
                        .orElse(0),
                queue.get("maxGpus")
                        .map(gpus -> gpus.integer(1, SpecReader.MAX_GPUS))
                        .orElse(null),
                queue.get("maxGpusPerUser")
                        .map(gpus -> gpus.integer(1, SpecReader.MAX_GPUS))
                        .orElse(null),
                queue.get("weight").map(weight -> weight.positive(MAX_WEIGHT)).orElse(1.0),
                queue.get("maxPriority")
                        .map(top -> top.integer(1, Problem.TOP_PRIORITY))
                        .orElse(Problem.TOP_PRIORITY),
                timeLimit(queue, "defaultTimeLimit"),
                timeLimit(queue, "maxTimeLimit"),
                queue.get("reclaimWithin").map(SharingReader::notice).orElse(QueueSpec.DEFAULT_RECLAIM_WITHIN),
                queue.get("strict").map(Field::flag).orElse(true));
        checkOrder("guaranteedGpus", spec.guaranteedGpus(), "maxGpus", spec.maxGpus());
        checkOrder("defaultTimeLimit", spec.defaultTimeLimit(), "maxTimeLimit", spec.maxTimeLimit());
        return spec;
    }

    public static PoolSpec pool(InputStream body) throws IOException {
        Field pool = Field.ofBody(body, "{\"pricePerGpuHour\": 2.5}");
        pool.allowOnly(Set.of("pricePerGpuHour", "spotFactor", "largeJobHosts"));
        PoolSpec defaults = PoolSpec.DEFAULTS;
        return new PoolSpec(
                pool.get("pricePerGpuHour")
                        .map(price -> price.fromZeroTo(MAX_PRICE, "a number"))
                        .orElse(defaults.pricePerGpuHour()),
                pool.get("spotFactor")
                        .map(factor -> factor.fromZeroTo(1, "a number"))
                        .orElse(defaults.spotFactor()),
                pool.get("largeJobHosts")
                        .map(hosts -> hosts.integer(0, SpecReader.MAX_GPUS))
                        .orElse(defaults.largeJobHosts()));
    }

    private static List<String> members(Field field) {
        return field.items("an array of users' names").stream()
                .map(member -> member.label(Field.MAX_NAME_CHARS))
                .distinct()
                .toList();
    }

    private static @Nullable Duration timeLimit(Field queue, String name) {
        return queue.get(name)
                .map(limit -> limit.duration(SpecReader.MAX_TIME_LIMIT))
                .orElse(null);
    }

    /** Unlike a time limit, this may be zero. */
    private static Duration notice(Field field) {
        return field.json()
                .stringValueOpt()
                .flatMap(Durations::parse)
                .filter(Duration::isZero)
                .orElseGet(() -> field.duration(SpecReader.MAX_TIME_LIMIT));
    }

    private static <T extends Comparable<T>> void checkOrder(
            String field, @Nullable T value, String limitField, @Nullable T limit) {
        if (value != null && limit != null && value.compareTo(limit) > 0) {
            throw ApiException.invalid(field, "is %s, which is more than %s, %s".formatted(value, limitField, limit));
        }
    }
}
