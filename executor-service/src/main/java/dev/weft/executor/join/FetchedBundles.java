package dev.weft.executor.join;

import static java.util.Objects.requireNonNull;

import dev.weft.contracts.access.HostProtocol.BundlePiece;
import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.HostReport.Blame;
import dev.weft.contracts.files.Bundles;
import dev.weft.executor.disk.ExecutorFolders;
import dev.weft.executor.files.BundleUnpacker;
import dev.weft.executor.files.LeftoverCode;
import dev.weft.executor.space.Volume;
import dev.weft.executor.work.BundleSource;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;
import java.util.function.LongSupplier;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/** Fetches and unpacks each attempt's bundle on a thread of its own, so that the host's other work never waits for it. */
final class FetchedBundles implements BundleSource, AutoCloseable {

    /** A bundle that no launch has asked about for this long belongs to work that has started or was withdrawn. */
    private static final Duration UNWANTED_AFTER = Duration.ofSeconds(20);

    private static final Duration FIRST_PAUSE = Duration.ofMillis(50);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(2);

    private static final Duration TRIM_EVERY = Duration.ofSeconds(30);

    /** The most that ended attempts' code may take, and on a small disk a twentieth of it. */
    private static final long MAX_LEFTOVER_BYTES = 2L << 30;

    private final ExecutorService threads =
            Executors.newCachedThreadPool(new CustomizableThreadFactory("weft-bundles-"));
    private final Map<Key, Download> downloads = new ConcurrentHashMap<>();
    private final ExecutorFolders data;
    private final Function<String, HostApi> sourceOfHost;
    private final LongSupplier spareBytes;
    private final LeftoverCode leftovers;

    private record Key(String host, AttemptId id) {}

    FetchedBundles(ExecutorFolders data, Function<String, HostApi> sourceOfHost) {
        this(data, sourceOfHost, () -> spareBytes(Volume.of(data.scratchRoot())));
    }

    FetchedBundles(ExecutorFolders data, Function<String, HostApi> sourceOfHost, LongSupplier spareBytes) {
        this.data = data;
        this.sourceOfHost = sourceOfHost;
        this.spareBytes = spareBytes;
        this.leftovers = new LeftoverCode(data);
        threads.execute(this::keepTrimming);
    }

    @Override
    public Delivery deliver(String host, Assignment assignment) {
        downloads.values().removeIf(download -> download.isUnwanted() && !(download.state instanceof Underway));
        Download download = downloads.computeIfAbsent(new Key(host, assignment.id()), key -> {
            var begun = new Download(key, assignment);
            threads.execute(begun::unpack);
            return begun;
        });
        download.askedNanos = System.nanoTime();
        return download.state;
    }

    @Override
    public void close() {
        threads.shutdownNow();
    }

    /** It stays clear of the guard's reserve, at which the guard would stop a running job. */
    private static long spareBytes(Volume volume) {
        return volume.freeBytes() - volume.reserveBytes() * 3 / 2;
    }

    private void keepTrimming() {
        while (true) {
            try {
                Thread.sleep(TRIM_EVERY.toMillis());
                long total = Volume.of(data.scratchRoot()).totalBytes();
                long kept = total == 0 ? MAX_LEFTOVER_BYTES : Math.min(MAX_LEFTOVER_BYTES, total / 20);
                leftovers.trimTo(spareBytes.getAsLong() < kept ? 0 : kept);
            } catch (UncheckedIOException storageAway) {
                // The disk guard logs this, and the next round tries again.
            } catch (InterruptedException closed) {
                return;
            }
        }
    }

    /** The archive as a stream, which asks for each piece until it comes. */
    private final class Download extends InputStream {

        private final Key key;
        private final Assignment assignment;
        private volatile Delivery state = new Underway("fetching its code");
        private volatile long askedNanos = System.nanoTime();
        private ByteArrayInputStream piece = new ByteArrayInputStream(new byte[0]);
        private int offset;
        private int size = Integer.MAX_VALUE;

        Download(Key key, Assignment assignment) {
            this.key = key;
            this.assignment = assignment;
        }

        boolean isUnwanted() {
            return System.nanoTime() - askedNanos > UNWANTED_AFTER.toNanos();
        }

        /** Only a full disk is blamed on the host, or a user's archive could take hosts out of service. */
        void unpack() {
            try {
                unpackMakingRoom();
                state = new Unpacked();
            } catch (BundleUnpacker.NoRoomException full) {
                state = new Failed("the disk of host " + key.host() + " has no room for its code", Blame.HOST);
            } catch (InterruptedIOException givenUp) {
                downloads.remove(key);
            } catch (BundleUnpacker.BadArchiveException bad) {
                state = new Failed("its bundle " + bad.getMessage(), Blame.JOB_FOR_GOOD);
            } catch (GatewayClient.Refusal missing) {
                state = new Failed(GatewayClient.describe(missing), Blame.JOB_FOR_GOOD);
            } catch (IOException | RuntimeException failure) {
                String cause = BundleUnpacker.shown(failure.toString());
                state = new Failed("host " + key.host() + " could not unpack its bundle: " + cause, Blame.JOB);
            }
        }

        private void unpackMakingRoom() throws IOException {
            Path folder = data.scratch(key.host(), key.id());
            try {
                BundleUnpacker.unpack(this, folder, assignment, spareBytes);
            } catch (BundleUnpacker.NoRoomException full) {
                leftovers.trimTo(0);
                piece = new ByteArrayInputStream(new byte[0]);
                offset = 0;
                BundleUnpacker.unpack(this, folder, assignment, spareBytes);
            }
        }

        @Override
        public int read() throws IOException {
            fill();
            return piece.read();
        }

        @Override
        public int read(byte[] bytes, int start, int length) throws IOException {
            fill();
            return piece.read(bytes, start, length);
        }

        private void fill() throws IOException {
            if (piece.available() > 0 || offset >= size) {
                return;
            }
            try {
                BundlePiece next = fetch();
                piece = new ByteArrayInputStream(Base64.getDecoder().decode(next.data()));
                offset += piece.available();
                size = next.size();
                state = new Underway("fetching its code: " + 100L * offset / size + "%");
            } catch (InterruptedException stopping) {
                Thread.currentThread().interrupt();
                throw new InterruptedIOException();
            }
        }

        private BundlePiece fetch() throws IOException, InterruptedException {
            String bundle = requireNonNull(assignment.spec().launch().bundle());
            for (long pause = FIRST_PAUSE.toMillis();
                    !isUnwanted();
                    pause = Math.min(2 * pause, LONGEST_PAUSE.toMillis())) {
                try {
                    return sourceOfHost
                            .apply(key.host())
                            .bundle(key.id().jobId(), key.id().number(), bundle, offset)
                            .orElseThrow(() -> new IOException("the reply is empty"));
                } catch (IOException failure) {
                    if (failure instanceof GatewayClient.Refusal refusal
                            && refusal.code().equals(Bundles.NO_SUCH_BUNDLE)) {
                        throw refusal;
                    }
                    // The first failures are routine: admission may hear of the assignment after the host does.
                    if (pause == LONGEST_PAUSE.toMillis()) {
                        state = new Underway("waiting for its code: " + GatewayClient.describe(failure));
                    }
                }
                Thread.sleep(pause);
            }
            throw new InterruptedIOException();
        }
    }
}
