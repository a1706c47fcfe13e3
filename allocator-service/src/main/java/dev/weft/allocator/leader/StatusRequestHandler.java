package dev.weft.allocator.leader;

import dev.weft.contracts.bus.Message;
import dev.weft.contracts.bus.StatusRequest;
import dev.weft.platform.inbox.Handler;
import dev.weft.platform.inbox.Lease;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Wraps a leader, and takes the {@link StatusRequest}s out of each batch. They are answered at the end of the batch's
 * transaction, so that the answers include the batch's own changes.
 */
public final class StatusRequestHandler implements Handler {
    private final Lease lease;
    private final Consumer<StatusRequest> answer;
    private final Handler leader;
    private List<StatusRequest> unanswered = List.of();

    public StatusRequestHandler(Lease lease, Consumer<StatusRequest> answer, Function<Lease, Handler> leader) {
        this.lease = lease;
        this.answer = answer;
        this.leader = leader.apply(new LeaseWithAnswers());
    }

    @Override
    public void handle(List<Message> messages) {
        unanswered = Message.among(messages, StatusRequest.class);
        leader.handle(messages.stream()
                .filter(message -> !(message instanceof StatusRequest))
                .toList());
        if (!unanswered.isEmpty()) {
            commitWithAnswers(() -> {});
        }
    }

    private void commitWithAnswers(Runnable writes) {
        lease.commit(() -> {
            writes.run();
            unanswered.forEach(answer);
        });
        unanswered = List.of();
    }

    @Override
    public void tick() {
        leader.tick();
    }

    @Override
    public Optional<String> trouble() {
        return leader.trouble();
    }

    @Override
    public void close() {
        leader.close();
    }

    private final class LeaseWithAnswers implements Lease {
        @Override
        public int partition() {
            return lease.partition();
        }

        @Override
        public long epoch() {
            return lease.epoch();
        }

        @Override
        public void commit(Runnable writes) {
            commitWithAnswers(writes);
        }

        @Override
        public void postpone(Message message) {
            lease.postpone(message);
        }

        @Override
        public boolean caughtUp() {
            return lease.caughtUp();
        }
    }
}
