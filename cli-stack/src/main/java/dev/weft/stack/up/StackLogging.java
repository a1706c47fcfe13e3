package dev.weft.stack.up;

import static java.nio.charset.StandardCharsets.UTF_8;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.encoder.PatternLayoutEncoder;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.rolling.FixedWindowRollingPolicy;
import ch.qos.logback.core.rolling.RollingFileAppender;
import ch.qos.logback.core.rolling.SizeBasedTriggeringPolicy;
import ch.qos.logback.core.util.FileSize;
import dev.weft.client.local.PrivateFiles;
import dev.weft.client.local.StackDataFolder;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.slf4j.LoggerFactory;
import org.slf4j.bridge.SLF4JBridgeHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.logging.LoggingSystem;
import org.springframework.core.env.Environment;

/** Sends all that the JVM logs to one rotated file, and nothing to the terminal. */
final class StackLogging {
    private static final FileSize FILE_SIZE = FileSize.valueOf("20MB");
    private static final int OLD_FILES = 4;
    private static final String LINE = "%d{yyyy-MM-dd'T'HH:mm:ss.SSSX,UTC} %-5level [%thread] %logger{40}: %msg%n";
    private static final List<String> VERBOSE_LOGGERS = List.of("kafka", "org.apache.kafka", "state.change.logger");

    /** It prints the database's URL, with any password in it. */
    private static final String LOGGER_OF_DATABASE_URL = "org.hibernate.orm.connections.pooling";

    private StackLogging() {}

    static void sendTo(StackDataFolder folder) throws IOException {
        PrivateFiles.createFolder(folder.logs());
        // Otherwise each service would set logging up again, for all five.
        System.setProperty(LoggingSystem.SYSTEM_PROPERTY, LoggingSystem.NONE);
        SLF4JBridgeHandler.removeHandlersForRootLogger();
        SLF4JBridgeHandler.install();

        var context = (LoggerContext) LoggerFactory.getILoggerFactory();
        context.reset();
        Logger root = context.getLogger(Logger.ROOT_LOGGER_NAME);
        root.setLevel(Level.INFO);
        root.addAppender(appender(context, folder.log()));
        VERBOSE_LOGGERS.forEach(name -> context.getLogger(name).setLevel(Level.WARN));
        context.getLogger(LOGGER_OF_DATABASE_URL).setLevel(Level.WARN);
    }

    /** Follows a service's {@code logging.level} settings. */
    static void applyLevels(Environment service) {
        var context = (LoggerContext) LoggerFactory.getILoggerFactory();
        Binder.get(service)
                .bind("logging.level", Bindable.mapOf(String.class, String.class))
                .ifBound(levels ->
                        levels.forEach((name, level) -> context.getLogger(name).setLevel(Level.toLevel(level))));
    }

    private static RollingFileAppender<ILoggingEvent> appender(LoggerContext context, Path file) {
        var encoder = new PatternLayoutEncoder();
        encoder.setContext(context);
        encoder.setPattern(LINE);
        encoder.setCharset(UTF_8);
        encoder.start();

        var appender = new RollingFileAppender<ILoggingEvent>();
        appender.setContext(context);
        appender.setFile(file.toString());
        appender.setEncoder(encoder);

        var rotation = new FixedWindowRollingPolicy();
        rotation.setContext(context);
        rotation.setParent(appender);
        rotation.setFileNamePattern(file.toString().replace("%", "\\%") + ".%i");
        rotation.setMaxIndex(OLD_FILES);
        rotation.start();

        var whenFull = new SizeBasedTriggeringPolicy<ILoggingEvent>();
        whenFull.setContext(context);
        whenFull.setMaxFileSize(FILE_SIZE);
        whenFull.start();

        appender.setRollingPolicy(rotation);
        appender.setTriggeringPolicy(whenFull);
        appender.start();
        return appender;
    }
}
