package dev.weft.admission.access;

import dev.weft.admission.jobs.StoredJobs;
import dev.weft.admission.secrets.SecretBindings;
import dev.weft.admission.services.StoredReplicas;
import dev.weft.contracts.access.HostProtocol;
import dev.weft.contracts.access.Role;
import dev.weft.contracts.bus.ReplicaChanged;
import dev.weft.contracts.jobs.Attempt;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.services.ReplicaId;
import dev.weft.platform.web.ApiException;
import dev.weft.platform.web.Caller;
import jakarta.servlet.http.HttpServletRequest;
import java.util.List;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;

/** Gives a host the secrets of an attempt, for as long as that attempt is its to run. */
@RestController
class LaunchSecrets {
    private final StoredJobs jobs;
    private final StoredReplicas replicas;
    private final SecretBindings secrets;

    LaunchSecrets(StoredJobs jobs, StoredReplicas replicas, SecretBindings secrets) {
        this.replicas = replicas;
        this.jobs = jobs;
        this.secrets = secrets;
    }

    @GetMapping(HostProtocol.SECRETS + "/{id}/{number}")
    HostProtocol.SecretValues values(@PathVariable String id, @PathVariable int number, HttpServletRequest request) {
        Caller host = Caller.of(request);
        if (ReplicaId.parse(id).isPresent()) {
            ReplicaChanged replica = replicas.find(id).orElseThrow(() -> notAssigned(host));
            checkAssigned(host, number, List.of(replica.attempt()));
            return new HostProtocol.SecretValues(secrets.values(replica));
        }
        JobView job = jobs.get(id);
        checkAssigned(host, number, job.attempts());
        return new HostProtocol.SecretValues(secrets.values(job));
    }

    static void checkAssigned(Caller host, int number, List<Attempt> attempts) {
        boolean assigned = host.role() == Role.HOST
                && attempts.stream()
                        .filter(attempt -> attempt.number() == number && attempt.endedAt() == null)
                        .anyMatch(attempt -> attempt.hosts().contains(host.user()));
        if (!assigned) {
            throw notAssigned(host);
        }
    }

    /** The host may get its assignment before admission has heard of it, so it asks again after this refusal. */
    static ApiException notAssigned(Caller host) {
        return new ApiException(HttpStatus.FORBIDDEN, "not_assigned", "this attempt is not assigned to " + host.user());
    }
}
