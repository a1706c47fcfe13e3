package dev.weft.executor.hosts;

import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.bus.TimeLimit;
import dev.weft.contracts.jobs.DriverKind;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.executor.container.ContainerDriver;
import dev.weft.executor.work.Driver;
import dev.weft.executor.work.LaunchPlan;
import java.util.EnumSet;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;

/**
 * Sends a launch to the process or the container driver, as its spec requires, and later calls to the driver that has
 * the attempt's record.
 */
public record RoutingDriver(Driver processes, ContainerDriver containers) implements Driver {
    @Override
    public Set<DriverKind> kinds() {
        Set<DriverKind> kinds = EnumSet.noneOf(DriverKind.class);
        kinds.addAll(processes.kinds());
        kinds.addAll(containers.kinds());
        return kinds;
    }

    @Override
    public Status status(AttemptId id) {
        return driverOf(id).status(id);
    }

    @Override
    public void start(LaunchPlan launch) {
        if (status(launch.assignment().id()) instanceof Absent) {
            (DriverKind.of(launch.assignment().spec()) == DriverKind.CONTAINER ? containers : processes).start(launch);
        }
    }

    @Override
    public void stop(AttemptId id, Outcome outcome) {
        driverOf(id).stop(id, outcome);
    }

    @Override
    public void signal(AttemptId id, String signal) {
        driverOf(id).signal(id, signal);
    }

    @Override
    public void changeTimeLimit(AttemptId id, TimeLimit limit) {
        driverOf(id).changeTimeLimit(id, limit);
    }

    @Override
    public Optional<TimeLimit> timeLimit(AttemptId id) {
        return driverOf(id).timeLimit(id);
    }

    @Override
    public OptionalLong unloggedOutput(AttemptId id) {
        return driverOf(id).unloggedOutput(id);
    }

    @Override
    public void withdraw(AttemptId id, End end) {
        driverOf(id).withdraw(id, end);
    }

    private Driver driverOf(AttemptId id) {
        return containers.has(id) ? containers : processes;
    }
}
