package dev.weft.executor.join;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.contracts.access.HostProtocol.BundlePiece;
import dev.weft.contracts.access.Sha256;
import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.bus.HostReport.Blame;
import dev.weft.contracts.files.Bundles;
import dev.weft.executor.TestJob;
import dev.weft.executor.disk.ExecutorFolders;
import dev.weft.executor.disk.JournalFile;
import dev.weft.executor.files.LeftoverCode;
import dev.weft.executor.work.BundleSource;
import dev.weft.executor.work.Journal;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.zip.GZIPOutputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FetchedBundlesTest {

    private static final int PIECE = 40;

    private final CountDownLatch gate = new CountDownLatch(1);
    private final Set<Integer> failedAt = ConcurrentHashMap.newKeySet();

    @Test
    void aFetchThatHangsOrFailsHoldsUpNoOther(@TempDir Path folder) throws IOException {
        byte[] archive = archive("train.py");
        var gateway = (HostApi) Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {HostApi.class},
                (self, method, arguments) -> reply((String) arguments[0], (int) arguments[3], archive));
        var data = new ExecutorFolders(folder);
        try (var bundles = new FetchedBundles(data, host -> gateway)) {
            assertThat(bundles.deliver("h", job("hangs", archive))).isInstanceOf(BundleSource.Underway.class);

            assertThat(end(bundles, job("flaky", archive))).isEqualTo(new BundleSource.Unpacked());
            assertThat(data.scratch("h", job("flaky", archive).id()).resolve("train.py"))
                    .exists();
            assertThat(end(bundles, job("missing", archive)))
                    .isEqualTo(new BundleSource.Failed("it is gone", Blame.JOB_FOR_GOOD));

            assertThat(data.scratch("h", job("hangs", archive).id())).doesNotExist();
            gate.countDown();
            assertThat(end(bundles, job("hangs", archive))).isEqualTo(new BundleSource.Unpacked());
        }
    }

    @Test
    void aFullDiskLosesOnlyEndedAttemptsUnchangedCodeAndThenSendsTheJobElsewhere(@TempDir Path folder)
            throws Exception {
        byte[] archive = archive("train.py", "edited", "moved", "backdated");
        var whole = new BundlePiece(archive.length, Base64.getEncoder().encodeToString(archive));
        var gateway = (HostApi) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {HostApi.class}, (self, method, any) -> Optional.of(whole));
        var data = new ExecutorFolders(folder);
        Assignment ended = job("ended", archive);
        Assignment running = job("running", archive);
        Path results = data.scratch("h", ended.id());
        var isFull = new AtomicReference<BooleanSupplier>(() -> false);
        try (var bundles =
                new FetchedBundles(data, host -> gateway, () -> isFull.get().getAsBoolean() ? 0 : 1 << 30)) {
            assertThat(end(bundles, running)).isEqualTo(new BundleSource.Unpacked());
            assertThat(end(bundles, ended)).isEqualTo(new BundleSource.Unpacked());
            String work = "echo 1 >edited; mv moved renamed; cp -p train.py copied; echo 1 >new;"
                    + " echo 1 >backdated; touch -r train.py backdated";
            Process shell = new ProcessBuilder("sh", "-ec", work)
                    .directory(results.toFile())
                    .start();
            assertThat(shell.waitFor()).isZero();
            var journal = new JournalFile(data, "h");
            Journal.Contents empty = journal.read();
            journal.write(
                    new Journal.Contents(empty.journalId(), empty.applied(), List.of(Journal.Entry.of(running, null))));
            Files.createDirectories(data.attempt("h", running.id()));
            Files.createDirectories(data.attempt("h", ended.id()));
            new LeftoverCode(data).trimTo(1 << 20);
            assertThat(results.resolve("train.py")).exists();

            isFull.set(() -> Files.exists(results.resolve("train.py")));
            assertThat(end(bundles, job("next", archive))).isEqualTo(new BundleSource.Unpacked());
            assertThat(results.toFile().list())
                    .containsExactlyInAnyOrder(
                            "edited", "renamed", "copied", "new", "backdated", "WEFT-CODE-REMOVED.txt");
            assertThat(data.scratch("h", running.id()).resolve("train.py")).exists();

            isFull.set(() -> true);
            assertThat(end(bundles, job("last", archive)))
                    .isEqualTo(new BundleSource.Failed("the disk of host h has no room for its code", Blame.HOST));
            assertThat(data.workspace("h", job("last", archive).id())).isEmptyDirectory();
        }
    }

    private Optional<BundlePiece> reply(String job, int offset, byte[] archive) throws Exception {
        if (job.equals("hangs")) {
            gate.await();
        } else if (job.equals("missing")) {
            throw new GatewayClient.Refusal(Bundles.NO_SUCH_BUNDLE, "it is gone");
        } else if (failedAt.add(offset)) {
            throw new IOException("the connection broke");
        }
        byte[] piece = Arrays.copyOfRange(archive, offset, Math.min(archive.length, offset + PIECE));
        return Optional.of(new BundlePiece(archive.length, Base64.getEncoder().encodeToString(piece)));
    }

    private static BundleSource.Delivery end(BundleSource bundles, Assignment job) {
        return await().atMost(Duration.ofMinutes(1))
                .until(() -> bundles.deliver("h", job), state -> !(state instanceof BundleSource.Underway));
    }

    private static Assignment job(String id, byte[] archive) {
        return TestJob.shell(id, "true").bundle(Sha256.hex(archive)).wanted();
    }

    private static byte[] archive(String... names) throws IOException {
        var bytes = new ByteArrayOutputStream();
        try (var tar = new TarArchiveOutputStream(new GZIPOutputStream(bytes))) {
            for (String name : names) {
                tar.putArchiveEntry(new TarArchiveEntry(name));
                tar.closeArchiveEntry();
            }
        }
        return bytes.toByteArray();
    }
}
