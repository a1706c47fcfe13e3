package dev.weft.admission.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;

class GroupCommitTest {
    private final List<List<String>> groups = new CopyOnWriteArrayList<>();
    private final List<String> outcomes = new CopyOnWriteArrayList<>();
    private final Semaphore mayFinish = new Semaphore(0);
    private final GroupCommit<String> convoy = new GroupCommit<>(requests -> {
        groups.add(List.copyOf(requests));
        mayFinish.acquireUninterruptibly();
        if (requests.contains("bad")) {
            throw new IllegalStateException("failed");
        }
    });

    private void send(String... requests) throws InterruptedException {
        List<Thread> threads = new ArrayList<>();
        for (String request : requests) {
            var thread = new Thread(() -> {
                try {
                    convoy.submit(request);
                    outcomes.add(request + " done");
                } catch (IllegalStateException failure) {
                    outcomes.add(request + " " + failure.getMessage());
                }
            });
            thread.start();
            while (thread.getState() != Thread.State.WAITING) {
                Thread.onSpinWait();
            }
            threads.add(thread);
        }
        mayFinish.release(2);
        for (Thread thread : threads) {
            thread.join();
        }
    }

    @Test
    void requestsThatArriveDuringTheWorkGoTogetherNext() throws InterruptedException {
        send("first", "second", "third");

        assertThat(groups).containsExactly(List.of("first"), List.of("second", "third"));
        assertThat(outcomes).containsExactlyInAnyOrder("first done", "second done", "third done");
    }

    @Test
    void aFailureReachesItsWholeGroupAndNoOther() throws InterruptedException {
        send("first", "bad", "beside");
        send("later");

        assertThat(outcomes).containsExactlyInAnyOrder("first done", "bad failed", "beside failed", "later done");
    }
}
