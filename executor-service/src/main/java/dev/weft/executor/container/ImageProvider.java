package dev.weft.executor.container;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.weft.contracts.bus.HostReport.Blame;
import dev.weft.contracts.jobs.JobSpec;
import dev.weft.executor.container.engine.Credentials;
import dev.weft.executor.container.engine.Dialect;
import dev.weft.executor.container.engine.Engine;
import dev.weft.executor.container.engine.EngineException;
import dev.weft.executor.container.engine.Image;
import dev.weft.executor.container.engine.ImageName;
import dev.weft.executor.work.LaunchPlan;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Provides an attempt's image. It pulls the image, or uses the host's copy if the job would have been allowed to pull
 * it.
 */
final class ImageProvider {
    private static final Logger LOG = LoggerFactory.getLogger(ImageProvider.class);

    /** An engine sends no progress while it unpacks a layer, which may be tens of gigabytes. */
    private static final Duration PULL_SILENCE_LIMIT = Duration.ofMinutes(30);

    /** The shorter limit for a registry whose answer the launch does not need in order to go ahead. */
    private static final Duration CHECK_SILENCE_LIMIT = Duration.ofSeconds(15);

    private static final Duration STOP_POLL = Duration.ofMillis(100);

    /**
     * The engines' messages for a registry's refusal. Each alternative contains a space, so that an image's name cannot
     * match.
     */
    private static final Pattern DENIED = Pattern.compile("(?i): (unauthorized|denied): |: (unauthorized|denied)$"
            + "|access denied|is denied|authentication required|authorization failed|no basic auth"
            + "|invalid username|\\b40[13] \\(?(unauthorized|forbidden)|status(code)?:? 40[13]\\b");

    private static final Pattern NOT_FOUND = Pattern.compile(": manifest unknown|: not found$");

    /** The messages of Go's network library, and of {@link #pull}, for a registry that did not answer. */
    private static final Pattern UNREACHABLE = Pattern.compile(
            "dial (tcp|udp)|i/o timeout|TLS handshake timeout|Client\\.Timeout exceeded|deadline exceeded| has stalled$");

    private final Containers containers;
    private final Engine engine;
    private final Dialect dialect;
    private final ContainerAttempt attempt;
    private final ImageName name;
    private final @Nullable Credentials credentials;

    ImageProvider(Containers containers, EngineFinder.Found found, ContainerAttempt attempt, LaunchPlan launch)
            throws LaunchFailure {
        this.containers = containers;
        this.engine = found.engine();
        this.dialect = found.dialect();
        this.attempt = attempt;
        JobSpec spec = launch.assignment().spec();
        try {
            this.name = ImageName.parse(requireNonNull(spec.launch().image()));
        } catch (IllegalArgumentException malformed) {
            throw new LaunchFailure(Blame.JOB_FOR_GOOD, String.valueOf(malformed.getMessage()));
        }
        String secret = launch.secrets().imagePull();
        try {
            this.credentials = secret == null ? null : Credentials.parse(secret, name);
        } catch (IllegalArgumentException unfit) {
            throw new LaunchFailure(
                    Blame.JOB, "the secret " + spec.launch().imagePullSecret() + " " + unfit.getMessage());
        }
    }

    /** Returns empty if the attempt was stopped in the meantime. */
    Optional<Image> get() throws LaunchFailure, EngineException, InterruptedException, IOException {
        Optional<Image> present = engine.image(name);
        if (present.isEmpty() || name.mayHaveMoved()) {
            try {
                return pullByName();
            } catch (LaunchFailure failure) {
                if (present.isEmpty()) {
                    throw failure;
                }
                LOG.warn("Trying the host's own copy: {}", failure.getMessage());
            }
        }
        return mayUse(present.get()) ? present : pullByName();
    }

    private Optional<Image> pullByName() throws LaunchFailure, EngineException, InterruptedException, IOException {
        if (attempt.askedToStop() != null || !pull(name, credentials, PULL_SILENCE_LIMIT)) {
            return Optional.empty();
        }
        Image image = engine.image(name)
                .orElseThrow(() -> new LaunchFailure(Blame.HOST, name + " was pulled, but the engine lacks it"));
        // A short name can resolve to a different image from the one that was pulled.
        if (engine.origins(dialect, image).stream().anyMatch(this::isNamed)) {
            new ImageGrants(containers.data(), image).served(name, credentials);
            return Optional.of(image);
        }
        return mayUse(image) ? Optional.of(image) : Optional.empty();
    }

    /**
     * Decides whether the job may use the host's copy, by asking the registry that the copy came from, whatever name or
     * id the job uses for it. It asks with a pull by digest, which fetches no layer and moves no tag. Returns false if
     * the registry no longer has this version, or if the attempt was stopped.
     */
    private boolean mayUse(Image image) throws LaunchFailure, EngineException, InterruptedException, IOException {
        ImageGrants grants = new ImageGrants(containers.data(), image);
        List<ImageName> origins = engine.origins(dialect, image);
        if (grants.wasServedTo(null)
                || origins.stream().anyMatch(origin -> origin.isLocal() && !grants.wasServedBy(origin))
                || (!grants.isKnown() && origins.stream().allMatch(ImageName::isOfficial))) {
            return true;
        }
        // The job's secret is sent only to the registry that the job names.
        List<ImageName> named = origins.stream().filter(this::isNamed).toList();
        Credentials login = named.isEmpty() ? null : credentials;
        String error = "it came from a registry, and has lost its name there";
        boolean answered = false;
        boolean loginAccepted = false;
        for (ImageName origin : named.isEmpty() ? origins : named) {
            error = askRegistry(origin, login, grants);
            if (error == null) {
                return attempt.askedToStop() == null;
            }
            answered |= !UNREACHABLE.matcher(error).find();
            boolean notFound = NOT_FOUND.matcher(error).find();
            if (login != null && (notFound || !grants.isKnown())) {
                // Also ask without a login: a malformed one can cause an error that is not a refusal, and some
                // registries answer "not found" to everyone.
                String toAnyone = requireNonNullElse(askRegistry(origin, null, grants), "");
                answered |= !UNREACHABLE.matcher(toAnyone).find();
                loginAccepted |= notFound && DENIED.matcher(toAnyone).find();
            }
        }
        if (grants.isKnown() ? isAllowedWithoutAnswer(grants) : !answered) {
            return true;
        }
        if (!named.isEmpty()
                && NOT_FOUND.matcher(error).find()
                && origins.stream().anyMatch(grants::wasServedBy)) {
            return false;
        }
        if (loginAccepted) {
            // The registry accepted the login and does not have this copy, so the copy was built or loaded on the host.
            return true;
        }
        throw new LaunchFailure(
                Blame.JOB,
                "the host has " + name + ", but a job must name it with its registry and give an imagePullSecret that"
                        + " the registry accepts, unless an admin tags it under localhost/ (" + error + ")");
    }

    /**
     * Whether the image may be used if no registry answers. One that no registry has ever served or refused may have
     * been loaded on an offline site.
     */
    private boolean isAllowedWithoutAnswer(ImageGrants grants) {
        return !grants.isKnown() || grants.wasServedTo(null) || grants.wasServedTo(credentials);
    }

    /** Asks the registry for the image, records the answer, and returns the error, or null on success. */
    private @Nullable String askRegistry(ImageName origin, @Nullable Credentials login, ImageGrants grants)
            throws InterruptedException, IOException {
        try {
            if (pull(origin, login, isAllowedWithoutAnswer(grants) ? CHECK_SILENCE_LIMIT : PULL_SILENCE_LIMIT)) {
                grants.served(origin, login);
            }
            return null;
        } catch (LaunchFailure failure) {
            String error = String.valueOf(failure.getMessage());
            if (DENIED.matcher(error).find()) {
                grants.refused(login);
            }
            return error;
        }
    }

    private boolean isNamed(ImageName origin) {
        return origin.fullRepository().equals(name.fullRepository());
    }

    /** Returns false if the attempt was stopped before the pull finished. */
    private boolean pull(ImageName wanted, @Nullable Credentials login, Duration silenceLimit)
            throws LaunchFailure, InterruptedException {
        AtomicReference<Instant> lastProgressAt = new AtomicReference<>(Instant.now());
        Future<?> pull = containers.threads().submit(() -> {
            engine.pull(wanted, login, progress -> {
                lastProgressAt.set(Instant.now());
                attempt.progress(progress);
            });
            return wanted;
        });
        try {
            while (attempt.askedToStop() == null) {
                try {
                    pull.get(STOP_POLL.toMillis(), TimeUnit.MILLISECONDS);
                    return true;
                } catch (TimeoutException notYet) {
                    if (Instant.now().minus(silenceLimit).isAfter(lastProgressAt.get())) {
                        throw new LaunchFailure(Blame.JOB, "the pull of " + wanted + " has stalled");
                    }
                }
            }
            return false;
        } catch (ExecutionException failure) {
            throw failure.getCause() instanceof EngineException refused
                    ? LaunchFailure.ofPull(wanted, refused)
                    : new LaunchFailure(Blame.HOST, "cannot pull " + wanted + ": " + failure.getCause());
        } finally {
            pull.cancel(true);
        }
    }
}
