package dev.weft.stack.up;

import dev.weft.client.console.CommandException;
import dev.weft.client.console.HostShape;
import dev.weft.client.console.Text;
import dev.weft.executor.LocalWork;
import dev.weft.executor.LocalWork.RealGpus;
import java.io.IOException;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The hosts that a stack serves itself: this machine, or pretend ones, or none. */
record LocalHosts(@Nullable HostShape shape, boolean pretend, RealGpus real) {
    private static final HostShape DEFAULT_PRETEND_HOSTS = new HostShape(2, 8);
    private static final RealGpus NOT_PROBED = new RealGpus(0, null);

    static LocalHosts choose(UpRequest request, Optional<HostShape> named) {
        if (request.noHosts()) {
            return new LocalHosts(null, false, NOT_PROBED);
        }
        if (named.isPresent()) {
            return new LocalHosts(named.get(), true, NOT_PROBED);
        }
        RealGpus real = LocalWork.realGpus(request.folder().executor());
        if (real.count() > 0) {
            return new LocalHosts(new HostShape(1, real.count()), false, real);
        }
        // In a real cluster, or on a machine with a broken driver, pretend GPUs would take the jobs meant for real
        // ones.
        if (request.listen() != null && !request.demo()) {
            return new LocalHosts(null, false, real);
        }
        if (real.trouble() != null && !request.demo()) {
            throw CommandException.failed(
                    "found no GPU (%s): check NVIDIA's driver, or give --hosts %s to pretend, or --no-hosts"
                            .formatted(Text.printable(real.trouble()), DEFAULT_PRETEND_HOSTS));
        }
        return new LocalHosts(DEFAULT_PRETEND_HOSTS, true, real);
    }

    Set<String> names() throws IOException {
        if (shape == null) {
            return Set.of();
        }
        return pretend
                ? IntStream.rangeClosed(1, shape.hosts())
                        .mapToObj(number -> "host-" + number)
                        .collect(Collectors.toSet())
                : Set.of(LocalNetwork.machineName());
    }

    String describe() {
        if (shape == null) {
            return "none of its own; jobs wait until a host joins." + warning(real);
        }
        return pretend
                ? shape + " pretend GPUs. The work is real: jobs run as processes on this machine." + warning(real)
                : describe(real);
    }

    static String describe(RealGpus real) {
        return "this machine's " + real.count() + warning(real);
    }

    private static String warning(RealGpus real) {
        return real.trouble() == null ? "" : " (" + Text.printable(real.trouble()) + ")";
    }
}
