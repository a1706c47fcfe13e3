package dev.weft.admission;

import dev.weft.admission.fleet.Fleet;
import dev.weft.admission.jobs.FoundJobs;
import dev.weft.admission.jobs.StoredJobs;
import dev.weft.admission.queues.SharingUpdates;
import dev.weft.admission.resync.Resync;
import dev.weft.admission.resync.StateResender;
import dev.weft.admission.services.ServiceUpdates;
import dev.weft.admission.services.StoredReplicas;
import dev.weft.admission.usage.UsageLedger;
import dev.weft.contracts.bus.GpuTimeMeasured;
import dev.weft.contracts.bus.HostRegistered;
import dev.weft.contracts.bus.HostUnregistered;
import dev.weft.contracts.bus.JobEstimated;
import dev.weft.contracts.bus.JobFound;
import dev.weft.contracts.bus.Message;
import dev.weft.contracts.bus.ReplicaChanged;
import dev.weft.contracts.bus.ServiceEndpoints;
import dev.weft.contracts.bus.Topic;
import dev.weft.platform.ServiceApplications;
import dev.weft.platform.StoreSetup;
import dev.weft.platform.inbox.Subscription;
import java.util.List;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;

/** Starts the admission service. */
@SpringBootApplication(proxyBeanMethods = false)
@Import(StoreSetup.class)
public class AdmissionApplication {
    public static SpringApplicationBuilder application() {
        return ServiceApplications.application(AdmissionApplication.class, "admission");
    }

    public static void main(String[] args) {
        application().run(args);
    }

    @Bean
    Subscription subscription(
            ServiceUpdates services,
            StoredReplicas replicas,
            StoredJobs jobs,
            FoundJobs found,
            Fleet fleet,
            SharingUpdates sharing,
            UsageLedger holds,
            Resync resync,
            StateResender resender) {
        return new Subscription(
                List.of(Topic.DECISIONS, Topic.FORECASTS, Topic.FLEET, Topic.DEAD_LETTERS),
                lease -> batch -> lease.commit(() -> {
                    List<Message> messages = resync.noteDeadLetters(batch);
                    found.record(Message.among(messages, JobFound.class));
                    jobs.record(messages);
                    jobs.recordEstimates(Message.among(messages, JobEstimated.class));
                    messages.forEach(message -> record(message, services, replicas, fleet, sharing, holds));
                    Message.among(messages, ServiceEndpoints.class).forEach(resender::repeatDeletion);
                }));
    }

    private static void record(
            Message message,
            ServiceUpdates services,
            StoredReplicas replicas,
            Fleet fleet,
            SharingUpdates sharing,
            UsageLedger holds) {
        if (message instanceof ReplicaChanged change) {
            holds.record(change);
            replicas.record(change);
        } else if (message instanceof GpuTimeMeasured measured) {
            holds.record(measured);
        } else if (message instanceof ServiceEndpoints endpoints) {
            services.record(endpoints);
        } else if (message instanceof HostRegistered host) {
            sharing.ensurePool(host.pool());
            fleet.record(host);
        } else if (message instanceof HostUnregistered host) {
            fleet.record(host);
        }
    }
}
