package dev.weft.executor.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weft.contracts.access.Sha256;
import dev.weft.contracts.files.Bundles;
import dev.weft.executor.TestJob;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarConstants;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BundleUnpackerTest {

    @TempDir
    Path folder;

    @Test
    void filesFoldersAndLinksArriveWithoutSpecialModes() throws IOException {
        unpack(archive(
                block("./", TarConstants.LF_DIR, "", 0, ""), file("./src/run.sh", "echo"), link("data", "/nfs/data")));

        assertThat(work().resolve("src/run.sh")).hasContent("echo");
        assertThat((int) Files.getAttribute(work().resolve("src/run.sh"), "unix:mode") & 07777)
                .isEqualTo(0755);
        assertThat(Files.readSymbolicLink(work().resolve("data"))).hasToString("/nfs/data");
    }

    @Test
    void nothingIsWrittenOutsideTheFolder() throws IOException {
        Path outside = Files.createDirectory(folder.resolve("outside"));
        Path victim = Files.writeString(outside.resolve("victim"), "as it was");

        assertRefused("outside its folder", file("../../outside/victim", "x"));
        assertRefused("outside its folder", file("a/../../../outside/new", "x"));
        assertRefused("outside its folder", file(victim.toString(), "x"));
        assertRefused("through a link", link("a", outside.toString()), file("a/new", "x"));
        assertRefused("through a link", link("a", "../../outside"), block("a/", TarConstants.LF_DIR, "", 0, ""));
        assertRefused("comes twice", link("a", victim.toString()), file("a", "x"));
        assertRefused("not a plain file", block("a", TarConstants.LF_LINK, victim.toString(), 0, ""));
        assertRefused("not a plain file", block("a", TarConstants.LF_CHR, "", 0, ""));
        assertRefused("not a plain file", block("a", TarConstants.LF_FIFO, "", 0, ""));

        assertThat(outside.toFile().list()).containsExactly("victim");
        assertThat(victim).hasContent("as it was");
    }

    @Test
    void aBombFillsNeitherTheDiskNorTheHeap() throws IOException {
        assertRefused("more than 256M", file("a", "x"), block("b", TarConstants.LF_NORMAL, "", Bundles.MAX_BYTES, ""));
        String name = "n".repeat(1 << 20);
        assertRefused("a header of more", block("long", TarConstants.LF_GNUTYPE_LONGNAME, "", name.length(), name));
        String pax = "1006 k=" + "v".repeat(998) + "\n";
        assertRefused(
                "a header of more",
                IntStream.range(0, 100)
                        .boxed()
                        .flatMap(number -> Stream.of(
                                block("global", TarConstants.LF_PAX_GLOBAL_EXTENDED_HEADER, "", pax.length(), pax),
                                file("f" + number, "")))
                        .toArray(byte[][]::new));
        byte[][] folders = new byte[Bundles.MAX_ENTRIES + 2][];
        Arrays.fill(folders, block("./", TarConstants.LF_DIR, "", 0, ""));
        assertRefused("more than 50000 files", folders);
    }

    @Test
    void anArchiveThatIsNotTheJobsLeavesNoFolder() throws IOException {
        var job = TestJob.shell("j", "true").bundle("0".repeat(64)).wanted();
        var other = new ByteArrayInputStream(archive(file("a", "x")));

        assertThatThrownBy(() -> BundleUnpacker.unpack(other, work(), job, () -> Long.MAX_VALUE))
                .hasMessageContaining("damaged");
        assertThatThrownBy(() -> unpack("plain text".getBytes(UTF_8))).hasMessageContaining("not a valid .tar.gz");
        assertThat(work().getParent()).isEmptyDirectory();
    }

    private void assertRefused(String why, byte[]... blocks) throws IOException {
        byte[] archive = archive(blocks);
        assertThatThrownBy(() -> unpack(archive))
                .isInstanceOf(BundleUnpacker.BadArchiveException.class)
                .hasMessageContaining(why);
        assertThat(work().getParent()).isEmptyDirectory();
    }

    private Path work() {
        return folder.resolve("attempt/work");
    }

    private void unpack(byte[] archive) throws IOException {
        BundleUnpacker.unpack(
                new ByteArrayInputStream(archive),
                work(),
                TestJob.shell("j", "true").bundle(Sha256.hex(archive)).wanted(),
                () -> Long.MAX_VALUE);
    }

    private static byte[] file(String name, String text) {
        return block(name, TarConstants.LF_NORMAL, "", text.length(), text);
    }

    private static byte[] link(String name, String target) {
        return block(name, TarConstants.LF_SYMLINK, target, 0, "");
    }

    /** Written by hand, since the library's writer refuses a size that is a lie. Each is set-uid and open to all. */
    private static byte[] block(String name, byte type, String target, long size, String content) {
        var entry = new TarArchiveEntry(name, type, true);
        entry.setLinkName(target);
        entry.setSize(size);
        entry.setMode(06777);
        byte[] bytes = new byte[512 + (content.length() + 511) / 512 * 512];
        entry.writeEntryHeader(bytes);
        System.arraycopy(content.getBytes(UTF_8), 0, bytes, 512, content.length());
        return bytes;
    }

    private static byte[] archive(byte[]... blocks) throws IOException {
        var archive = new ByteArrayOutputStream();
        try (var zip = new GZIPOutputStream(archive)) {
            for (byte[] block : blocks) {
                zip.write(block);
            }
            zip.write(new byte[1024]);
        }
        return archive.toByteArray();
    }
}
