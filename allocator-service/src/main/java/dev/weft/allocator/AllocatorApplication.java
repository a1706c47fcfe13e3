package dev.weft.allocator;

import dev.weft.allocator.leader.Leader;
import dev.weft.allocator.leader.Leaders;
import dev.weft.allocator.leader.StatusRequestHandler;
import dev.weft.allocator.pool.hosts.SilenceLimits;
import dev.weft.allocator.store.DeadSubmissions;
import dev.weft.allocator.store.LeaderAddresses;
import dev.weft.allocator.store.PoolStore;
import dev.weft.allocator.store.StatusAnswers;
import dev.weft.contracts.bus.Topic;
import dev.weft.platform.ServiceApplications;
import dev.weft.platform.StoreSetup;
import dev.weft.platform.inbox.Subscription;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;

/** Starts the allocator service. */
@SpringBootApplication(proxyBeanMethods = false)
@Import(StoreSetup.class)
public class AllocatorApplication {
    public static SpringApplicationBuilder application() {
        return ServiceApplications.application(AllocatorApplication.class, "allocator");
    }

    public static void main(String[] args) {
        application().run(args);
    }

    @Bean
    Subscription subscription(
            PoolStore store,
            Leaders leaders,
            LeaderAddresses addresses,
            DeadSubmissions deadSubmissions,
            StatusAnswers answers,
            @Value("${weft.allocator.unreachable-after}") Duration unreachableAfter,
            @Value("${weft.allocator.lost-after}") Duration lostAfter) {
        var limits = new SilenceLimits(unreachableAfter, lostAfter);
        return new Subscription(
                List.of(Topic.SUBMISSIONS, Topic.TELEMETRY, Topic.FORECASTS),
                lease -> {
                    addresses.publish(lease);
                    return new StatusRequestHandler(
                            lease,
                            answers::answer,
                            own -> Leader.start(own, store, leaders, limits, InstantSource.system(), System::nanoTime));
                },
                deadSubmissions::fail);
    }
}
