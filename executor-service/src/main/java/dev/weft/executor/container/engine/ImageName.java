package dev.weft.executor.container.engine;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A validated image reference, which is safe in a request's path and cannot name a file on the host.
 *
 * @param version a tag or a digest
 */
public record ImageName(String repository, String version) {
    static final String DOCKER_HUB = "docker.io";

    private static final int MAX_LENGTH = 512;
    private static final String LATEST = "latest";
    private static final String PART = "[a-z0-9]++(?:(?:\\.|__?+|-++)[a-z0-9]++)*+";
    private static final Pattern REFERENCE = Pattern.compile("((?:[A-Za-z0-9][A-Za-z0-9.-]*+(?::[0-9]{1,5})?/)?" + PART
            + "(?:/" + PART + ")*+)(?::(\\w[\\w.-]{0,127}))?(?:@(sha(?:256|512):[0-9a-f]{64,128}))?");

    /** Podman reads {@code dir:NAME} and the like as a place on the host to load an image from. */
    private static final Pattern TRANSPORT = Pattern.compile(
            "(containers-storage|dir|docker-archive|docker-daemon|oci|oci-archive|ostree|sif|tarball)(:.*)?");

    /** Throws {@link IllegalArgumentException} if the text is no image reference. */
    public static ImageName parse(String text) {
        Matcher parts = REFERENCE.matcher(text);
        if (text.length() > MAX_LENGTH
                || !parts.matches()
                || TRANSPORT.matcher(parts.group(1)).matches()) {
            throw new IllegalArgumentException("the image's name is not of the form [REGISTRY/]NAME[:TAG][@DIGEST]");
        }
        String tag = parts.group(2) == null ? LATEST : parts.group(2);
        return new ImageName(parts.group(1), parts.group(3) == null ? tag : parts.group(3));
    }

    /** Whether a registry may hold a newer image under this name. */
    public boolean mayHaveMoved() {
        return version.equals(LATEST) && !isLocal();
    }

    /** Podman names a locally built image {@code localhost/NAME}. */
    public boolean isLocal() {
        return registry().equals("localhost");
    }

    /** The repository with its registry, and with Docker Hub's {@code library/} where that was left out. */
    public String fullRepository() {
        String registry = registry();
        String path = repository.startsWith(registry + "/") ? repository.substring(registry.length() + 1) : repository;
        return registry.equals(DOCKER_HUB) || registry.equals("index." + DOCKER_HUB)
                ? DOCKER_HUB + (path.contains("/") ? "/" : "/library/") + path
                : registry + "/" + path;
    }

    /**
     * Whether the name is among Docker Hub's official images. Those are all public, and a local build with a plain name
     * gets such a name too.
     */
    public boolean isOfficial() {
        return fullRepository().startsWith(DOCKER_HUB + "/library/");
    }

    String registry() {
        int slash = repository.indexOf('/');
        String first = slash < 0 ? "" : repository.substring(0, slash);
        return first.contains(".") || first.contains(":") || first.equals("localhost") ? first : DOCKER_HUB;
    }

    @Override
    public String toString() {
        return repository + (version.contains(":") ? "@" : ":") + version;
    }
}
