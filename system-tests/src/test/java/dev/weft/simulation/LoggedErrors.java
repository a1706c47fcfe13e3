package dev.weft.simulation;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.turbo.TurboFilter;
import ch.qos.logback.core.spi.FilterReply;
import java.util.Arrays;
import org.slf4j.LoggerFactory;
import org.slf4j.Marker;

/** Production code logs some failures and carries on, as when the verifier refuses a plan. Here that fails the seed. */
final class LoggedErrors extends TurboFilter implements AutoCloseable {
    private final LoggerContext logging = (LoggerContext) LoggerFactory.getILoggerFactory();
    private final Thread thread = Thread.currentThread();

    LoggedErrors() {
        logging.addTurboFilter(this);
    }

    @Override
    public FilterReply decide(
            Marker marker, Logger logger, Level level, String format, Object[] values, Throwable failure) {
        if (Thread.currentThread() != thread) {
            return FilterReply.NEUTRAL;
        }
        Throwable cause = values != null && values[values.length - 1] instanceof Throwable last ? last : failure;
        if (format != null && level == Level.ERROR && !(cause instanceof SimulatedJournal.Full)) {
            throw new Invariant.Broken(Invariant.NOTHING_THROWS, format + " " + Arrays.toString(values), cause);
        }
        return FilterReply.DENY;
    }

    @Override
    public void close() {
        logging.getTurboFilterList().remove(this);
    }
}
