package dev.weft.executor.bus;

import dev.weft.executor.hosts.Hosts;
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
class KafkaLink implements Link {
    private final Sender sender;
    private final ConsumerFactory<String, String> consumers;
    private @Nullable SetReader reader;

    KafkaLink(KafkaTemplate<String, String> kafka, ConsumerFactory<String, String> consumers) {
        // The listener would log a stack trace for every heartbeat during an outage. HostReporter warns only once.
        kafka.setProducerListener(null);
        this.sender = Sender.over(kafka);
        this.consumers = consumers;
    }

    @Override
    public Sender sender() {
        return sender;
    }

    @Override
    public void open(Hosts hosts, URI url) {
        reader = new SetReader(consumers.createConsumer(), hosts, sender);
        reader.start();
    }

    @Override
    public void shut() {
        if (reader != null) {
            reader.close();
        }
    }
}
