package dev.weft.stack.up;

import dev.weft.client.local.PrivateFiles;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.StringWriter;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.SecureRandom;
import java.security.cert.Certificate;
import java.security.spec.ECGenParameterSpec;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.ExtendedKeyUsage;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.asn1.x509.KeyPurposeId;
import org.bouncycastle.cert.X509CertificateHolder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509ExtensionUtils;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.bouncycastle.util.IPAddress;
import org.bouncycastle.util.io.pem.PemObject;
import org.bouncycastle.util.io.pem.PemWriter;

/**
 * The certificate of a stack whose site has none. Its key is made only once, so the pin in every token stays valid when
 * the certificate is issued again for other addresses.
 */
record SelfSignedCertificate(Path folder) {
    private static final String ALIAS = "weft";
    private static final X500Name SUBJECT = new X500Name("CN=Weft");
    private static final Duration VALIDITY = Duration.ofDays(3650);

    /** The certificate is valid from this long ago, for clients whose clocks are behind. */
    private static final Duration BACKDATING = Duration.ofDays(1);

    /** PKCS #12 requires a password. What protects the key is the mode of its file. */
    private static final String STORE_PASSWORD = "not-a-secret";

    private static final Pattern DNS_NAME = Pattern.compile("\\p{Alnum}[\\p{Alnum}-]*(\\.\\p{Alnum}[\\p{Alnum}-]*)*");

    Path certificateFile() {
        return folder.resolve("certificate.pem");
    }

    Path keyFile() {
        return folder.resolve("key.pem");
    }

    /** Writes the certificate and its key, unless they exist and are valid for these host names and addresses. */
    void ensureValidFor(List<String> names) throws IOException {
        Path store = PrivateFiles.createFolder(folder).resolve("store.p12");
        Path namesFile = folder.resolve("names");
        Set<String> allNames = new TreeSet<>(Files.exists(namesFile) ? Files.readAllLines(namesFile) : List.of());
        if (!allNames.addAll(names) && Files.exists(certificateFile()) && Files.exists(keyFile())) {
            return;
        }
        try {
            KeyPair keys = Files.exists(store) ? readKeys(store) : generateKeys();
            Certificate certificate = issue(keys, allNames);
            writeStore(store, keys.getPrivate(), certificate);
            writePem(keyFile(), "PRIVATE KEY", keys.getPrivate().getEncoded());
            writePem(certificateFile(), "CERTIFICATE", certificate.getEncoded());
        } catch (GeneralSecurityException | OperatorCreationException failure) {
            throw new IOException("no certificate can be made from " + store + ": " + failure.getMessage(), failure);
        }
        PrivateFiles.write(namesFile, String.join("\n", allNames) + "\n");
    }

    private static KeyPair generateKeys() throws GeneralSecurityException {
        var generator = KeyPairGenerator.getInstance("EC");
        generator.initialize(new ECGenParameterSpec("secp256r1"));
        return generator.generateKeyPair();
    }

    private static Certificate issue(KeyPair keys, Set<String> names)
            throws IOException, GeneralSecurityException, OperatorCreationException {
        GeneralName[] alternativeNames = names.stream()
                .filter(name ->
                        IPAddress.isValid(name) || DNS_NAME.matcher(name).matches())
                .map(name ->
                        new GeneralName(IPAddress.isValid(name) ? GeneralName.iPAddress : GeneralName.dNSName, name))
                .toArray(GeneralName[]::new);
        var serial = new BigInteger(Long.SIZE, new SecureRandom());
        Instant start = Instant.now().minus(BACKDATING);
        X509CertificateHolder signed = new JcaX509v3CertificateBuilder(
                        SUBJECT, serial, Date.from(start), Date.from(start.plus(VALIDITY)), SUBJECT, keys.getPublic())
                .addExtension(Extension.subjectAlternativeName, false, new GeneralNames(alternativeNames))
                .addExtension(Extension.extendedKeyUsage, false, new ExtendedKeyUsage(KeyPurposeId.id_kp_serverAuth))
                .addExtension(
                        Extension.subjectKeyIdentifier,
                        false,
                        new JcaX509ExtensionUtils().createSubjectKeyIdentifier(keys.getPublic()))
                .build(new JcaContentSignerBuilder("SHA256withECDSA").build(keys.getPrivate()));
        return new JcaX509CertificateConverter().getCertificate(signed);
    }

    private static KeyPair readKeys(Path file) throws IOException, GeneralSecurityException {
        KeyStore store = KeyStore.getInstance(file.toFile(), STORE_PASSWORD.toCharArray());
        return new KeyPair(store.getCertificate(ALIAS).getPublicKey(), (PrivateKey)
                store.getKey(ALIAS, STORE_PASSWORD.toCharArray()));
    }

    private static void writeStore(Path file, PrivateKey key, Certificate certificate)
            throws IOException, GeneralSecurityException {
        KeyStore store = KeyStore.getInstance("PKCS12");
        store.load(null, null);
        store.setKeyEntry(ALIAS, key, STORE_PASSWORD.toCharArray(), new Certificate[] {certificate});
        var bytes = new ByteArrayOutputStream();
        store.store(bytes, STORE_PASSWORD.toCharArray());
        PrivateFiles.write(file, bytes.toByteArray());
    }

    private static void writePem(Path file, String label, byte[] content) throws IOException {
        var text = new StringWriter();
        try (var pem = new PemWriter(text)) {
            pem.writeObject(new PemObject(label, content));
        }
        PrivateFiles.write(file, text.toString());
    }
}
