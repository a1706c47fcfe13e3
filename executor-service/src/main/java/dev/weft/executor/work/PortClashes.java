package dev.weft.executor.work;

import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.jobs.JobSpec;
import dev.weft.contracts.jobs.Outcome;
import java.util.List;

/** Names a likely cause of a process job's failure: such jobs share the host's ports, and nothing reserves one. */
final class PortClashes {
    private PortClashes() {}

    /** {@code end}, with a detail if it is a bare failure and another running process job declares one of its ports. */
    static End explain(End end, Assignment ended, List<Assignment> running) {
        if (end.outcome() != Outcome.FAILED || end.detail() != null) {
            return end;
        }
        return running.stream()
                .filter(other -> !other.id().equals(ended.id()))
                .flatMap(other -> hostPorts(other.spec()).stream())
                .filter(hostPorts(ended.spec())::contains)
                .findFirst()
                .map(port -> new End(
                        end.at(),
                        end.outcome(),
                        end.exitCode(),
                        "another job on this host declares port " + port
                                + " too. If this one could not listen there, submit it with another port",
                        end.blame(),
                        end.checkpoint()))
                .orElse(end);
    }

    private static List<Integer> hostPorts(JobSpec spec) {
        return spec.launch().image() == null ? spec.ports() : List.of();
    }
}
