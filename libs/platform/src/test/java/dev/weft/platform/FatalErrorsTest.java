package dev.weft.platform;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class FatalErrorsTest {
    private final Thread.UncaughtExceptionHandler before = Thread.getDefaultUncaughtExceptionHandler();
    private final BlockingQueue<String> causes = new LinkedBlockingQueue<>();

    @BeforeEach
    void listen() {
        FatalErrors.reportTo(causes::add);
    }

    @AfterEach
    void restore() {
        Thread.setDefaultUncaughtExceptionHandler(before);
    }

    private static void dieOf(Error error) throws InterruptedException {
        var thread = new Thread(() -> {
            throw error;
        });
        thread.start();
        thread.join();
    }

    @Test
    void ofAnyThreadOnlyALackOfMemoryIsFatal() throws InterruptedException {
        dieOf(new StackOverflowError());
        dieOf(new OutOfMemoryError("Direct buffer memory"));

        assertThat(causes).containsExactly("Java ran out of memory (Direct buffer memory)");
    }

    @Test
    void theDeathOfAWorkerIsFatal() throws InterruptedException {
        new Worker("relay") {
            @Override
            protected void round() {
                throw new StackOverflowError();
            }

            @Override
            protected void wake() {}
        }.start();

        assertThat(causes.poll(1, TimeUnit.MINUTES)).isEqualTo("the thread relay died of java.lang.StackOverflowError");
    }
}
