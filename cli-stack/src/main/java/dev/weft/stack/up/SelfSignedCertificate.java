package dev.weft.stack.up;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.client.local.PrivateFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;

/**
 * The self-signed certificate of a stack whose site has none. Its key is made once, so the pin in every token holds
 * when the certificate is made again for other addresses. The JDK has no public API for this, so its keytool does it.
 */
record SelfSignedCertificate(Path folder) {
    private static final String ALIAS = "weft";
    private static final Duration VALIDITY = Duration.ofDays(3650);

    /** The format demands one. What protects the store is its folder. */
    private static final String STORE_PASSWORD = "not-a-secret";

    private static final Pattern ADDRESS = Pattern.compile("[\\d.]+|.*:.*");
    private static final Pattern DNS_NAME = Pattern.compile("\\p{Alnum}[\\p{Alnum}-]*(\\.\\p{Alnum}[\\p{Alnum}-]*)*");
    private static final int PEM_LINE_CHARS = 64;

    Path certificateFile() {
        return folder.resolve("certificate.pem");
    }

    Path keyFile() {
        return folder.resolve("key.pem");
    }

    /** Sees to it that the files exist, and that the certificate holds for these host names and addresses. */
    void cover(List<String> names) throws IOException {
        Path store = PrivateFiles.createFolder(folder).resolve("store.p12");
        Path covered = folder.resolve("names");
        Set<String> earlier = Files.exists(covered) ? Set.copyOf(Files.readAllLines(covered)) : Set.of();
        if (earlier.containsAll(names) && Files.exists(certificateFile()) && Files.exists(keyFile())) {
            return;
        }
        Set<String> all = new TreeSet<>(earlier);
        all.addAll(names);
        Path draft = folder.resolve(PrivateFiles.DRAFT_PREFIX + "store.p12");
        Files.deleteIfExists(draft);
        if (Files.exists(store)) {
            keytool(List.of("-selfcert"), Files.copy(store, draft), all);
        } else {
            keytool(
                    List.of("-genkeypair", "-keyalg", "EC", "-groupname", "secp256r1", "-dname", "CN=Weft"),
                    draft,
                    all);
        }
        Files.setPosixFilePermissions(draft, PosixFilePermissions.fromString("rw-------"));
        PrivateFiles.publish(draft, store);
        export(store);
        PrivateFiles.write(covered, String.join("\n", all) + "\n");
    }

    private static void keytool(List<String> task, Path store, Set<String> names) throws IOException {
        List<String> entries = names.stream()
                .filter(ADDRESS.asMatchPredicate().or(DNS_NAME.asMatchPredicate()))
                .map(name -> (ADDRESS.matcher(name).matches() ? "ip:" : "dns:") + name)
                .toList();
        var command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString()));
        command.addAll(task);
        command.addAll(List.of("-alias", ALIAS, "-keystore", store.toString(), "-storepass", STORE_PASSWORD));
        // It starts a day early, for clients whose clocks are behind.
        command.addAll(List.of("-startdate", "-1d", "-validity", Long.toString(VALIDITY.toDays())));
        command.addAll(List.of("-ext", "san=" + String.join(",", entries), "-ext", "eku=serverAuth"));
        Process keytool = new ProcessBuilder(command).redirectErrorStream(true).start();
        String said = new String(keytool.getInputStream().readAllBytes(), UTF_8);
        if (keytool.onExit().join().exitValue() != 0) {
            throw new IOException("keytool made no certificate: " + said.strip());
        }
    }

    private void export(Path file) throws IOException {
        try {
            KeyStore store = KeyStore.getInstance(file.toFile(), STORE_PASSWORD.toCharArray());
            PrivateFiles.write(
                    keyFile(),
                    pem(
                            "PRIVATE KEY",
                            store.getKey(ALIAS, STORE_PASSWORD.toCharArray()).getEncoded()));
            PrivateFiles.write(
                    certificateFile(),
                    pem("CERTIFICATE", store.getCertificate(ALIAS).getEncoded()));
        } catch (GeneralSecurityException damaged) {
            throw new IOException(file + " is damaged", damaged);
        }
    }

    private static String pem(String label, byte[] content) {
        String lines = Base64.getMimeEncoder(PEM_LINE_CHARS, new byte[] {'\n'}).encodeToString(content);
        return "-----BEGIN %s-----\n%s\n-----END %1$s-----\n".formatted(label, lines);
    }
}
