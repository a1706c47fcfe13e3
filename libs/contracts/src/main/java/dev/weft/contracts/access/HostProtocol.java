package dev.weft.contracts.access;

import java.time.Duration;
import java.util.Map;
import java.util.regex.Pattern;

/** What a joined host and the gateway say to each other. The host opens every connection. */
public final class HostProtocol {
    public static final String JOIN = "/host/v1/join";
    public static final String SELF = "/host/v1/self";
    public static final String REPORTS = "/host/v1/reports";
    public static final String SET = "/host/v1/set";
    public static final String QUERIES = "/host/v1/queries";
    public static final String ANSWERS = "/host/v1/answers";
    public static final String SECRETS = "/host/v1/secrets";
    public static final String BUNDLES = "/host/v1/bundles";

    /** The code of the problem that says that a secret is missing, and that asking again will not help. */
    public static final String NO_SUCH_SECRET = "no_such_secret";

    /** The only paths that a query may name on a host. */
    public static final String QUERY_ROOT = "/internal/";

    /** Of an answer's headers, only those that begin so are passed on. */
    public static final String ANSWER_HEADERS = "weft-";

    /** How long the gateway holds a poll that has no news. Proxies commonly cut a connection after 60 s of silence. */
    public static final Duration POLL = Duration.ofSeconds(20);

    /** A host's name. It becomes part of paths and of URLs. */
    public static final Pattern NAME = Pattern.compile("[A-Za-z0-9][A-Za-z0-9._-]{0,199}");

    private HostProtocol() {}

    /** The host makes its own credential and stores it first, so that a request whose reply was lost can be repeated. */
    public record Application(String host, String pool, String credential) {}

    /** The host and pool that a credential belongs to. */
    public record Member(String host, String pool) {}

    /** The secrets that a job names. */
    public record SecretValues(Map<String, String> byName) {
        @Override
        public String toString() {
            return "the values of " + byName.keySet();
        }
    }

    /** A part of a bundle's archive, in Base64. It is empty at the archive's end. */
    public record BundlePiece(int size, String data) {}

    /** A request that a service wants the host to answer. {@code target} is a path with its query; {@code body} is JSON or empty. */
    public record Query(String id, String method, String target, String body) {}
}
