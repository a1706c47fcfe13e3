package dev.weft.gateway.proxy;

import dev.weft.contracts.json.Json;
import dev.weft.platform.bus.BusSetup;
import org.apache.tomcat.util.buf.EncodedSolidusHandling;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.tomcat.TomcatConnectorCustomizer;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.core.KafkaTemplate;

/** Connects the proxy to Tomcat and to Kafka. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties(ProxySettings.class)
class ProxySetup {
    /** A model's name in a path has an escaped slash, which Tomcat would refuse. */
    @Bean
    TomcatConnectorCustomizer escapedSlashes() {
        return connector -> connector.setEncodedSolidusHandling(EncodedSolidusHandling.PASS_THROUGH.getValue());
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnBooleanProperty("weft.proxy.on-bus")
    @Import(BusSetup.class)
    static class OnBus {
        @Bean
        Publisher publisher(KafkaTemplate<String, String> kafka) {
            return message -> kafka.send(message.topic().topicName(), message.key(), Json.write(message));
        }

        @Bean
        FleetFollower fleetFollower(ConsumerFactory<String, String> consumers, ServiceDirectory directory) {
            return new FleetFollower(consumers.createConsumer(), directory);
        }
    }
}
