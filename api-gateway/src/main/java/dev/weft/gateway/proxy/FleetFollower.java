package dev.weft.gateway.proxy;

import dev.weft.contracts.bus.ServiceEndpoints;
import dev.weft.contracts.bus.Topic;
import dev.weft.platform.Worker;
import dev.weft.platform.bus.Reassembler;
import dev.weft.platform.bus.Records;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;

/** Reads the fleet topic from its start, and hands each service's endpoints to the directory. */
final class FleetFollower extends Worker {
    private static final Duration POLL = Duration.ofSeconds(1);

    private static final List<TopicPartition> PARTITIONS = IntStream.range(0, Topic.PARTITIONS)
            .mapToObj(partition -> new TopicPartition(Topic.FLEET.topicName(), partition))
            .toList();

    private final Consumer<String, String> fleet;
    private final ServiceDirectory directory;
    private final Reassembler reassembler = new Reassembler();

    FleetFollower(Consumer<String, String> fleet, ServiceDirectory directory) {
        super("weft-fleet");
        this.fleet = fleet;
        this.directory = directory;
        fleet.assign(PARTITIONS);
        fleet.seekToBeginning(PARTITIONS);
    }

    @Override
    protected void round() {
        if (!directory.isCaughtUp()) {
            Map<TopicPartition, Long> ends = fleet.endOffsets(PARTITIONS);
            while (PARTITIONS.stream().anyMatch(part -> fleet.position(part) < ends.getOrDefault(part, 0L))) {
                fleet.poll(POLL).forEach(this::take);
            }
            directory.caughtUp();
        }
        fleet.poll(POLL).forEach(this::take);
    }

    /** Admission reads the same topic, and reports what is unreadable. */
    private void take(ConsumerRecord<String, String> record) {
        if (reassembler
                        .take(record)
                        .map(whole -> Records.read("gateway", whole))
                        .orElse(null)
                instanceof ServiceEndpoints endpoints) {
            directory.update(endpoints);
        }
    }

    @Override
    protected void wake() {
        fleet.wakeup();
    }

    @Override
    protected void finish() {
        fleet.close(CloseOptions.timeout(Duration.ZERO));
    }
}
