package dev.weft.executor.work;

import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.bus.HostReport.Blame;
import dev.weft.contracts.jobs.JobSpec;
import java.io.IOException;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Gathers what a launch needs on one host: its code, its secrets, its share of the resources and its folders.
 *
 * @param gpuMemoryMib gives the memory of a GPU's UUID, or null if that is not known
 */
public record LaunchPreparer(
        String host,
        HostResources machine,
        SecretSource secrets,
        BundleSource bundles,
        JobFolders folders,
        CoreAllocator cores,
        Function<String, @Nullable Integer> gpuMemoryMib) {
    /** For a host that has its machine to itself, and no readings of its GPUs. */
    public LaunchPreparer(
            String host, HostResources machine, SecretSource secrets, BundleSource bundles, JobFolders folders) {
        this(host, machine, secrets, bundles, folders, new CoreAllocator(), gpu -> null);
    }

    /** Whether an assignment can be launched now, later, or not at all. */
    sealed interface Readiness {}

    record Ready(LaunchPlan launch) implements Readiness {}

    record Waiting(String progress) implements Readiness {}

    record Refused(String detail, Blame blame) implements Readiness {}

    /** @param gpus the UUIDs of the GPUs that the host has now, in PCI order */
    Readiness prepare(Journal.Entry entry, List<String> gpus) {
        Assignment assignment = entry.assignment();
        JobSpec spec = assignment.spec();
        // The code comes first, because secrets are handed over only once.
        if (spec.launch().bundle() != null) {
            BundleSource.Delivery code = bundles.deliver(host, assignment);
            if (code instanceof BundleSource.Underway underway) {
                return new Waiting(underway.progress());
            } else if (code instanceof BundleSource.Failed failed) {
                return new Refused(failed.detail(), failed.blame());
            }
        }
        SecretSource.Answer answer =
                spec.launch().secretEnv().isEmpty() && spec.launch().imagePullSecret() == null
                        ? SecretSource.Values.EMPTY
                        : secrets.of(host, assignment);
        if (answer instanceof SecretSource.NotYet notYet) {
            return new Waiting(notYet.progress());
        }
        if (answer instanceof SecretSource.Missing missing) {
            return new Refused(missing.detail(), Blame.JOB);
        }
        SecretSource.Values values = (SecretSource.Values) answer;
        try {
            return new Ready(new LaunchPlan(
                    host,
                    assignment,
                    assignment.gpus().stream().map(gpus::indexOf).toList(),
                    machine.shareOf(
                            assignment,
                            entry.cores(),
                            assignment.gpus().isEmpty()
                                    ? null
                                    : gpuMemoryMib.apply(assignment.gpus().get(0))),
                    values,
                    folders.prepare(assignment, values)));
        } catch (IllegalArgumentException badId) {
            return new Refused(String.valueOf(badId.getMessage()), Blame.JOB_FOR_GOOD);
        } catch (JobFolders.StorageBusyException busy) {
            return new Waiting(String.valueOf(busy.getMessage()));
        } catch (JobFolders.CheckpointMissingException missing) {
            return new Refused(String.valueOf(missing.getMessage()), Blame.JOB);
        } catch (IOException failure) {
            return new Refused("host " + host + " could not make the job's folders: " + failure, Blame.HOST);
        }
    }
}
