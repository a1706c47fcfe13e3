package dev.weft.simulation;

import dev.weft.contracts.bus.AssignmentSet;
import dev.weft.contracts.bus.Message;
import dev.weft.contracts.bus.Topic;
import dev.weft.platform.inbox.OffsetStore;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.springframework.dao.DataAccessResourceFailureException;

/**
 * Stands in for one service's PostgreSQL schema and its outbox's relay. A transaction is all or nothing, so a failure
 * comes either before its writes or after its commit, and its caller cannot tell which.
 */
final class SimulatedDatabase implements OffsetStore, BackupAndRestore.Restorable {
    private final SimulatedWorld world;
    private final SimulatedKafka bus;
    private final String service;
    private final Map<String, Long> offsets = new HashMap<>();
    private final List<Message> outbox = new ArrayList<>();
    private long epoch;
    private long downUntil;
    private boolean relayDue;

    SimulatedDatabase(SimulatedWorld world, SimulatedKafka bus, String service) {
        this.world = world;
        this.bus = bus;
        this.service = service;
    }

    @Override
    public Runnable save() {
        Map<String, Long> savedOffsets = new HashMap<>(offsets);
        savedOffsets.remove(Topic.TELEMETRY.topicName());
        List<Message> savedOutbox = List.copyOf(outbox);
        long savedEpoch = epoch;
        return () -> {
            offsets.clear();
            offsets.putAll(savedOffsets);
            outbox.clear();
            send(savedOutbox);
            epoch = savedEpoch;
        };
    }

    String service() {
        return service;
    }

    void goDown(long time) {
        downUntil = world.now() + time;
    }

    @Override
    public long raiseEpoch(int partition) {
        inTransaction(() -> epoch++);
        return epoch;
    }

    @Override
    public Map<String, Long> offsets(int partition) {
        maybeFail();
        return Map.copyOf(offsets);
    }

    @Override
    public void inTransaction(Runnable work) {
        maybeFail();
        work.run();
        maybeFail();
    }

    private void maybeFail() {
        if (world.injects(Fault.SERVICE_CRASH, service)) {
            throw new SimulatedCrash();
        }
        if (world.now() < downUntil || world.injects(Fault.LOST_CONNECTION, service)) {
            throw new DataAccessResourceFailureException("no connection");
        }
    }

    @Override
    public long lockEpoch(int partition) {
        return epoch;
    }

    @Override
    public void saveOffsets(int partition, Map<String, Long> next) {
        offsets.putAll(next);
    }

    /** To be called in a transaction. */
    void send(List<? extends Message> messages) {
        outbox.addAll(messages);
        relayAfter(world.latency());
    }

    boolean hasSentAll() {
        return outbox.isEmpty();
    }

    private void relayAfter(long delay) {
        if (!relayDue && !outbox.isEmpty()) {
            relayDue = true;
            world.after(delay, this::relay);
        }
    }

    /**
     * Sends the outbox to Kafka. After an unacknowledged send, or a crash before the rows are deleted, any of them may
     * have arrived, and all are sent again.
     */
    private void relay() {
        relayDue = false;
        if (bus.isUp() && world.now() >= downUntil) {
            if (world.injects(Fault.UNACKNOWLEDGED_SEND, service)) {
                double arriving = world.oneOf(List.of(0.0, 0.5, 1.0));
                outbox.stream().filter(row -> world.chance(arriving)).forEach(this::append);
            } else {
                outbox.forEach(this::append);
                outbox.clear();
            }
        }
        relayAfter(world.seconds(1, 6));
    }

    private void append(Message row) {
        if (!(row instanceof AssignmentSet && world.injects(Fault.LOST_SET, row.key()))) {
            bus.append(row);
        }
    }
}
