package dev.weft.executor.container;

import dev.weft.contracts.bus.HostReport.Blame;
import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.jobs.JobSpec;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.executor.container.engine.ContainerPlan;
import dev.weft.executor.container.engine.ContainerState;
import dev.weft.executor.container.engine.Dialect;
import dev.weft.executor.container.engine.Engine;
import dev.weft.executor.container.engine.EngineException;
import dev.weft.executor.container.engine.Image;
import dev.weft.executor.work.LaunchPlan;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Optional;

/** Creates, checks and starts an attempt's container, on the attempt's own thread. */
final class ContainerStarter {
    private final Containers containers;
    private final EngineFinder.Found found;
    private final Engine engine;
    private final Dialect dialect;
    private final ContainerAttempt attempt;
    private final LaunchPlan launch;
    private final JobSpec spec;

    ContainerStarter(Containers containers, EngineFinder.Found found, ContainerAttempt attempt, LaunchPlan launch) {
        this.containers = containers;
        this.found = found;
        this.engine = found.engine();
        this.dialect = found.dialect();
        this.attempt = attempt;
        this.launch = launch;
        this.spec = launch.assignment().spec();
    }

    /**
     * Returns the end to record if the container does not run. Returns empty if it runs, or if the engine did not
     * answer the start request.
     */
    Optional<End> start(ContainerPlanner planner) throws InterruptedException {
        try {
            planner.check(launch, dialect);
            Optional<Image> image = new ImageProvider(containers, found, attempt, launch).get();
            if (image.isPresent()) {
                attempt.progress("starting the container");
                run(planner.plan(launch, containers.labels(), image.get(), dialect));
            }
            Outcome stop = attempt.askedToStop();
            return stop != null && attempt.record().container() == null
                    ? Optional.of(new End(Instant.now(), stop, null, null))
                    : Optional.empty();
        } catch (LaunchFailure failure) {
            return Optional.of(failure.end());
        } catch (EngineException failure) {
            return Optional.of(LaunchFailure.ofStart(failure).end());
        } catch (IOException failure) {
            return Optional.of(new LaunchFailure(Blame.HOST, "cannot record the launch: " + failure).end());
        } finally {
            attempt.progress(null);
        }
    }

    private void run(ContainerPlan plan) throws EngineException, InterruptedException, IOException, LaunchFailure {
        // An earlier executor may have created this container. It left no record, so the container was never started.
        engine.remove(plan.name());
        String id = engine.create(dialect, plan);
        checkSetUp(id, plan);
        if (attempt.askedToStop() != null) {
            return;
        }
        ContainerRecord.Container container = new ContainerRecord.Container(
                engine.socket().toString(),
                id,
                ContainerExits.bootId(),
                plan.gpus().size(),
                attempt.askedLimit().orElseThrow().length(),
                containers.stopGrace(),
                plan.limits().memoryBytes(),
                launch.share().memoryBytes(),
                null);
        attempt.save(new ContainerRecord(container, null, null, null));
        attempt.timer().arm(container, Instant.now());
        try {
            engine.start(id);
        } catch (EngineException failure) {
            if (!failure.isUnanswered()) {
                throw failure;
            }
        }
    }

    /** Checks the GPUs and mounts before any code of the image has run, so that a wrong set-up does no harm. */
    private void checkSetUp(String id, ContainerPlan plan) throws EngineException, InterruptedException, LaunchFailure {
        if (dialect == Dialect.PODMAN) {
            engine.prepare(id);
        }
        ContainerState state = engine.inspect(id)
                .orElseThrow(() -> new LaunchFailure(Blame.HOST, "its container was removed from the engine"));
        if (dialect == Dialect.DOCKER) {
            AttachedGpuCheck.checkRequestKept(state, plan.gpus());
            AttachedMountCheck.checkSubpathsKept(engine.subpathCount(id), plan.mounts());
            return;
        }
        if (!plan.gpus().isEmpty()) {
            AttachedGpuCheck.checkDeviceFiles(id, state.pid(), plan.gpus().size());
        }
        if (!spec.launch().mounts().isEmpty()) {
            AttachedMountCheck.check(
                    state.pid(),
                    plan.mounts().stream()
                            .filter(mount -> !Path.of(mount.target()).startsWith(ContainerPlanner.OWN_FOLDER))
                            .toList());
        }
    }
}
