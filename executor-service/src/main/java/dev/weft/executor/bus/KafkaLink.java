package dev.weft.executor.bus;

import dev.weft.executor.hosts.ManagedHosts;
import dev.weft.platform.bus.BusSetup;
import java.net.URI;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.core.KafkaTemplate;

/** Links an executor to the control plane directly, through Kafka. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnBooleanProperty(name = "weft.join.enabled", havingValue = false, matchIfMissing = true)
@Import(BusSetup.class)
class KafkaLink implements ControlPlaneLink {
    private final MessageSender sender;
    private final ConsumerFactory<String, String> consumers;
    private @Nullable AssignmentSetReader reader;

    KafkaLink(KafkaTemplate<String, String> kafka, ConsumerFactory<String, String> consumers) {
        // The listener would log a stack trace for every heartbeat during an outage. HostReporter warns only once.
        kafka.setProducerListener(null);
        this.sender = MessageSender.over(kafka);
        this.consumers = consumers;
    }

    @Override
    public MessageSender sender() {
        return sender;
    }

    @Override
    public void open(ManagedHosts hosts, URI url) {
        reader = new AssignmentSetReader(consumers.createConsumer(), hosts, sender);
        reader.start();
    }

    @Override
    public void disconnect() {
        if (reader != null) {
            reader.close();
        }
    }
}
