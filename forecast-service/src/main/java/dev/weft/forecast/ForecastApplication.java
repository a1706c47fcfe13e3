package dev.weft.forecast;

import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.Topic;
import dev.weft.forecast.hours.JobForecasts;
import dev.weft.forecast.traffic.TrafficForecasts;
import dev.weft.platform.ServiceApplications;
import dev.weft.platform.StoreSetup;
import dev.weft.platform.inbox.Subscription;
import java.util.List;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;

/** Starts the forecast service. */
@SpringBootApplication(proxyBeanMethods = false)
@Import(StoreSetup.class)
public class ForecastApplication {
    public static SpringApplicationBuilder application() {
        return ServiceApplications.application(ForecastApplication.class, "forecast");
    }

    public static void main(String[] args) {
        application().run(args);
    }

    @Bean
    Subscription subscription(JobForecasts jobs, TrafficForecasts traffic) {
        return new Subscription(
                        List.of(Topic.SUBMISSIONS, Topic.DECISIONS, Topic.FLEET, Topic.TELEMETRY, Topic.TRAFFIC),
                        lease -> traffic.handler(lease, JobForecasts::isRelevant, jobs.handler(lease)))
                .skipping(HostReport.KIND);
    }
}
