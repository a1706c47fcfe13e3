package dev.weft.benchmarks.load;

import dev.weft.admission.AdmissionApplication;
import dev.weft.allocator.AllocatorApplication;
import dev.weft.forecast.ForecastApplication;
import dev.weft.gateway.GatewayApplication;
import java.io.IOException;
import java.io.PrintStream;
import java.lang.management.ManagementFactory;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.catalina.webresources.TomcatURLStreamHandlerFactory;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.logging.LogLevel;
import org.springframework.boot.logging.LoggingSystem;
import org.springframework.boot.logging.logback.LogbackLoggingSystem;

/**
 * Runs the services named as {@code NAME=PORT}. It prints its heap size for each byte of standard input, and exits when
 * that input ends.
 */
public final class ServicesMain {
    static final String STARTED = "started";
    static final String HEAP_BYTES = "heap ";

    private ServicesMain() {}

    public static void main(String[] services) throws IOException {
        PrintStream answers = System.out;
        System.setOut(System.err);
        // Several services in one JVM cannot each set up its logging, or its protocol handlers.
        System.setProperty(LoggingSystem.SYSTEM_PROPERTY, LoggingSystem.NONE);
        new LogbackLoggingSystem(ServicesMain.class.getClassLoader()).setLogLevel(null, LogLevel.WARN);
        TomcatURLStreamHandlerFactory.disable();
        try {
            CompletableFuture.allOf(Stream.of(services)
                            .map(service ->
                                    CompletableFuture.runAsync(() -> start(service), task -> new Thread(task).start()))
                            .toArray(CompletableFuture<?>[]::new))
                    .join();
            answers.println(STARTED);
            while (System.in.read() >= 0) {
                ManagementFactory.getMemoryMXBean().gc();
                answers.println(HEAP_BYTES
                        + ManagementFactory.getMemoryMXBean()
                                .getHeapMemoryUsage()
                                .getUsed());
            }
        } finally {
            System.exit(0);
        }
    }

    private static void start(String service) {
        String[] nameAndPort = service.split("=", 2);
        SpringApplicationBuilder application = switch (nameAndPort[0].replaceFirst("-\\d+$", "")) {
            case "gateway" -> GatewayApplication.application();
            case "admission" -> AdmissionApplication.application();
            case "forecast" -> ForecastApplication.application();
            case "allocator" -> AllocatorApplication.application();
            case "bare" -> BaselineService.application();
            default -> throw new IllegalArgumentException("there is no service " + service);
        };
        application.run("--server.port=" + nameAndPort[1], "--weft.instance=" + nameAndPort[0]);
    }
}
