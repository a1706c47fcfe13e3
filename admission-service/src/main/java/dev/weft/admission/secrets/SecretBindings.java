package dev.weft.admission.secrets;

import dev.weft.contracts.access.HostProtocol;
import dev.weft.contracts.access.SecretView;
import dev.weft.contracts.bus.JobSubmitted;
import dev.weft.contracts.bus.ReplicaChanged;
import dev.weft.contracts.bus.ServiceDefined;
import dev.weft.contracts.jobs.JobSpec;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.services.ReplicaId;
import dev.weft.platform.web.ApiException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Service;

/**
 * Binds each name in a job or a service to the owner of the secret that it meant when the work was accepted. Only that
 * owner's value ever reaches the work, whoever takes the name later.
 */
@Service
public class SecretBindings {
    private final JdbcTemplate jdbc;
    private final StoredSecrets secrets;

    SecretBindings(JdbcTemplate jdbc, StoredSecrets secrets) {
        this.jdbc = jdbc;
        this.secrets = secrets;
    }

    /** Refuses a job that names a secret that neither its user nor its queue has. */
    public void check(JobSpec spec, String user) {
        for (String name : spec.launch().secretNames()) {
            if (secrets.usable(name, user, spec.queue()).isEmpty()) {
                throw unknown(name, spec, user);
            }
        }
    }

    /** For the transaction that stores the job, or the head of its array. */
    public void bind(JobSubmitted job) {
        bind(job.jobId(), job);
    }

    /** Binds the stored job {@code id} for one of the queues that it may go to, which is that of {@code job}. */
    public void bind(String id, JobSubmitted job) {
        for (String name : job.spec().launch().secretNames()) {
            String owner = secrets.usable(name, job.user(), job.spec().queue()).stream()
                    .findFirst()
                    .map(SecretView::user)
                    .orElse(job.user());
            jdbc.update(
                    "insert into job_secret (job_id, name, owner, queue) values (?, ?, ?, ?)",
                    id,
                    name,
                    owner,
                    job.spec().queue());
        }
    }

    /**
     * Binds a new revision of a service, or refuses it.
     *
     * @param kept the names that go on meaning what they did in the revision {@code keptFrom}
     */
    public void bind(ServiceDefined service, List<String> kept, long keptFrom) {
        JobSpec spec = service.spec().replica(service.service());
        for (String name : spec.launch().secretNames()) {
            List<SecretView> usable = secrets.usable(name, service.user(), spec.queue());
            if (usable.isEmpty()) {
                throw unknown(name, spec, service.user());
            }
            String owner = kept.contains(name)
                    ? ownerIn(service.service(), keptFrom, name).orElse(service.user())
                    : usable.get(0).user();
            if (usable.stream().noneMatch(secret -> secret.user().equals(owner))) {
                throw refusal(
                        name,
                        spec,
                        "was deleted by " + owner + ", and only a put by " + service.user()
                                + " makes the service use another user's");
            }
            if (!ownerIn(service.service(), service.revision(), name).equals(Optional.of(owner))) {
                // The revision has rows already if it takes the place of one that was waiting for its jobs.
                jdbc.update("""
                        insert into service_secret (service, name, revision, owner) values (?, ?, ?, ?)
                        on conflict (service, name, revision) do update set owner = excluded.owner""", service.service(), name, service.revision(), owner);
            }
        }
    }

    /** The value of each secret, by its name. */
    public Map<String, String> values(JobView job) {
        String bound = job.array() == null ? job.id() : job.array().id();
        return values(
                job.spec().launch().secretNames(),
                job.user(),
                job.spec().queue(),
                name -> owner(
                        "select owner from job_secret where job_id = ? and name = ? and queue in ('', ?)",
                        bound,
                        name,
                        job.spec().queue()));
    }

    /** The value of each secret, by its name. */
    public Map<String, String> values(ReplicaChanged replica) {
        long revision = ReplicaId.parse(replica.replica()).orElseThrow().revision();
        return values(
                replica.secrets(), replica.user(), replica.queue(), name -> ownerIn(replica.service(), revision, name));
    }

    /** A name without a stored binding can only mean a secret of the job's or the service's own user. */
    private Map<String, String> values(
            List<String> names, String user, String queue, Function<String, Optional<String>> boundTo) {
        Map<String, String> values = new HashMap<>();
        for (String name : names) {
            String owner = boundTo.apply(name).orElse(user);
            values.put(
                    name,
                    secrets.usable(name, user, queue).stream()
                            .filter(secret -> secret.user().equals(owner))
                            .findFirst()
                            .flatMap(secrets::value)
                            .orElseThrow(() -> new ApiException(
                                    HttpStatus.UNPROCESSABLE_CONTENT,
                                    HostProtocol.NO_SUCH_SECRET,
                                    "the secret " + name + " of " + owner + " does not exist any more")));
        }
        return values;
    }

    private Optional<String> ownerIn(String service, long revision, String name) {
        return owner(
                "select owner from service_secret where service = ? and name = ? and revision <= ? order by revision desc limit 1",
                service,
                name,
                revision);
    }

    private Optional<String> owner(String query, Object... values) {
        return jdbc.query(query, (row, number) -> row.getString(1), values).stream()
                .findFirst();
    }

    private static ApiException unknown(String name, JobSpec spec, String user) {
        return refusal(name, spec, "does not exist among those of " + user + " or of the queue " + spec.queue());
    }

    /** It does not quote the name, which may be the value itself by mistake. */
    private static ApiException refusal(String name, JobSpec spec, String complaint) {
        String field = spec.launch().secretEnv().entrySet().stream()
                .filter(variable -> variable.getValue().equals(name))
                .map(variable -> "secretEnv." + variable.getKey())
                .findFirst()
                .orElse("imagePullSecret");
        return new ApiException(
                HttpStatus.UNPROCESSABLE_CONTENT,
                HostProtocol.NO_SUCH_SECRET,
                "the secret that " + field + " names " + complaint,
                field);
    }
}
