package dev.weft.admission.jobs;

import dev.weft.admission.queues.QueueTable;
import dev.weft.contracts.api.Names;
import dev.weft.contracts.jobs.JobView;
import dev.weft.platform.web.ApiException;
import dev.weft.platform.web.Caller;
import jakarta.servlet.http.HttpServletResponse;
import java.util.List;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;

/**
 * Says who may read a job's logs, cancel it and update it: its owner, an admin, and the {@code admins} of its queue. It
 * reads the queue for every check, so a removal from that list takes effect at once.
 *
 * <p>A reply to a queue's admin is marked, which tells the gateway to keep its audit record.
 */
@Component
public class JobManagers {
    private final QueueTable queues;

    JobManagers(QueueTable queues) {
        this.queues = queues;
    }

    public void check(Caller caller, JobView job, HttpServletResponse reply) {
        if (!caller.actsFor(job.user())
                && queuesOf(job).stream().allMatch(queue -> queues.isManagedBy(caller, queue))) {
            mark(reply);
        } else {
            caller.checkActsFor(job.user(), "the job " + job.id());
        }
    }

    /** The queues whose say an order for the job needs. The jobs of an array may be in any of those that it names. */
    static List<String> queuesOf(JobView job) {
        return job.standsForArray() && !job.spec().queues().isEmpty()
                ? job.spec().queues()
                : List.of(job.spec().queue());
    }

    /** The jobs of {@code filter} that the caller may manage. It refuses a caller who may manage none of that user's. */
    JobFilter.Sql narrow(Caller caller, String user, JobFilter filter, HttpServletResponse reply) {
        JobFilter.Sql asked = filter.sql(false);
        if (caller.actsFor(user)) {
            return asked;
        }
        List<String> managed = queues.managedBy(caller).stream()
                .filter(queue -> filter.queue() == null || queue.equals(filter.queue()))
                .toList();
        if (managed.isEmpty()) {
            throw new ApiException(
                    HttpStatus.FORBIDDEN,
                    "forbidden",
                    "only an admin, or an admin of their queue, may cancel another user's jobs",
                    "user");
        }
        mark(reply);
        return asked.and("queue = any (?)", managed.toArray(String[]::new));
    }

    private static void mark(HttpServletResponse reply) {
        reply.setHeader(Names.QUEUE_ADMIN_HEADER, "true");
    }
}
