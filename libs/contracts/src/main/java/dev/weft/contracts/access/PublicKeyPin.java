package dev.weft.contracts.access;

import java.net.URI;
import java.security.cert.Certificate;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * The SHA-256 of a gateway's public key. It is appended to tokens, so that a client can recognise the real gateway
 * before it sends its token. The pin is not secret, and the gateway ignores it.
 */
public record PublicKeyPin(String hex) {
    private static final String MARK = ".pin-";
    private static final Pattern TAIL = Pattern.compile(Pattern.quote(MARK) + "(\\p{XDigit}{64})$");

    private static final Pattern LOOPBACK = Pattern.compile("(?i)localhost|127(\\.\\d+){3}|\\[::1]");

    public static PublicKeyPin of(Certificate certificate) {
        return new PublicKeyPin(Sha256.hex(certificate.getPublicKey().getEncoded()));
    }

    public static Optional<PublicKeyPin> in(String token) {
        return TAIL.matcher(token).results().findFirst().map(tail -> new PublicKeyPin(tail.group(1)));
    }

    /**
     * Whether the URL would send a pinned token to another machine unencrypted. A pin means that the stack serves
     * HTTPS, so such a URL is a mistake.
     */
    public static boolean wouldBeExposed(String token, URI url) {
        return in(token).isPresent()
                && "http".equalsIgnoreCase(url.getScheme())
                && !LOOPBACK.matcher(String.valueOf(url.getHost())).matches();
    }

    /** The secret part of a token. */
    public static String strip(String token) {
        return TAIL.matcher(token).replaceFirst("");
    }

    /** The token with this pin, in place of any other. */
    public String onto(String token) {
        return strip(token) + MARK + hex;
    }
}
