package dev.weft.client.slurm;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.weft.contracts.schema.TextFormat;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Collectors;
import java.util.zip.GZIPOutputStream;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Packs a script, its settings and the shell code that runs it into an ordinary job, which any executor and either
 * driver can run. All of it goes in {@code env}, because other users may read a job's command but not its variables.
 */
final class BatchPayload {
    /** An array's specs may take 16 MiB together. Above this, the payload is worth the need for gzip on the hosts. */
    private static final int MAX_PLAIN_BYTES_OF_ARRAY = 4 << 20;

    /** Likewise for the 256 KiB of one request. */
    private static final int MAX_PLAIN_BYTES = 64 << 10;

    private final StringBuilder settings = new StringBuilder();

    /** Sets one of batch.sh's variables. */
    BatchPayload set(String name, Object value) {
        settings.append(name + "=" + quoted(value.toString()) + "\n");
        return this;
    }

    BatchPayload flag(String name, boolean isOn) {
        return set(name, isOn ? "yes" : "");
    }

    BatchPayload list(String name, List<String> values) {
        settings.append(name + "=" + array(values) + "\n");
        return this;
    }

    /** Sets the job's command, and adds to its variables. */
    void addTo(ObjectNode job, BatchScript script, List<String> arguments, boolean severalHosts) {
        var files = new ArrayList<>(List.of("script", script.bytes()));
        files.addAll(List.of("common", code("common.sh"), "task", code("task.sh")));
        files.addAll(List.of("bin/srun", code("srun.sh"), "bin/scontrol", code("scontrol.sh")));
        if (severalHosts) {
            files.addAll(List.of("relay", code("relay.pl"), "key", newKey()));
        }
        String settingsBytes = new String(settings.toString().getBytes(UTF_8), ISO_8859_1);
        byte[] plain = ("settings=" + quoted(settingsBytes) + "\nfiles=" + array(files) + "\n" + code("batch.sh"))
                .getBytes(ISO_8859_1);
        long copies = job.at("/array/count").asInt(1);
        boolean compressed = plain.length > MAX_PLAIN_BYTES || copies * plain.length > MAX_PLAIN_BYTES_OF_ARRAY;
        String encoded = Base64.getEncoder().encodeToString(compressed ? gzip(plain) : plain);

        var references = new StringBuilder();
        int most = TextFormat.VARIABLE_VALUE.maxChars();
        for (int part = 0; part * most < encoded.length(); part++) {
            String name = "SBATCH_PAYLOAD_" + part;
            job.withObjectProperty("env")
                    .put(name, encoded.substring(part * most, Math.min(encoded.length(), (part + 1) * most)));
            references.append("$" + name);
        }
        // -p keeps the caller's BASH_ENV and exported functions out of Weft's own code. The exit is reached only if
        // unpacking failed.
        ArrayNode command = job.putArray("command")
                .add("/bin/bash")
                .add("-pc")
                .add("eval \"$(PATH=/usr/bin:/bin; printf %s " + references + " | base64 -d"
                        + (compressed ? " | gzip -d" : "") + ")\"; exit 126")
                .add("sbatch");
        arguments.forEach(command::add);
    }

    /** The job's hosts prove to each other that they have it. */
    private static String newKey() {
        byte[] key = new byte[16];
        new SecureRandom().nextBytes(key);
        return HexFormat.of().formatHex(key);
    }

    /** Without comments and indentation, since each job stores a copy. */
    private static String code(String resource) {
        try (InputStream in = requireNonNull(BatchPayload.class.getResourceAsStream(resource))) {
            return new String(in.readAllBytes(), ISO_8859_1)
                    .lines()
                    .map(String::strip)
                    .filter(line -> line.startsWith("#!") || !(line.isEmpty() || line.startsWith("#")))
                    .collect(Collectors.joining("\n", "", "\n"));
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private static byte[] gzip(byte[] plain) {
        var bytes = new ByteArrayOutputStream();
        try (var out = new GZIPOutputStream(bytes)) {
            out.write(plain);
        } catch (IOException impossibleInMemory) {
            throw new UncheckedIOException(impossibleInMemory);
        }
        return bytes.toByteArray();
    }

    private static String array(List<String> values) {
        return values.stream().map(BatchPayload::quoted).collect(Collectors.joining(" ", "(", ")"));
    }

    private static String quoted(String text) {
        return "'" + text.replace("'", "'\\''") + "'";
    }
}
