package dev.weft.benchmarks.load;

import java.time.Duration;

/**
 * The processor time used so far.
 *
 * @param own that of this JVM, which holds Kafka, the clients and the hosts
 */
record CpuTime(Duration services, Duration postgres, Duration own) {
    static CpuTime now(ServicesJvm jvm) {
        Duration postgres = ProcessHandle.current()
                .descendants()
                .filter(process -> !process.equals(jvm.handle()))
                .map(CpuTime::of)
                .reduce(Duration.ZERO, Duration::plus);
        return new CpuTime(of(jvm.handle()), postgres, of(ProcessHandle.current()));
    }

    private static Duration of(ProcessHandle process) {
        return process.info().totalCpuDuration().orElse(Duration.ZERO);
    }

    CpuTime minus(CpuTime before) {
        return new CpuTime(services.minus(before.services), postgres.minus(before.postgres), own.minus(before.own));
    }
}
