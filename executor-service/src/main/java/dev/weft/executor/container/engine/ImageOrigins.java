package dev.weft.executor.container.engine;

import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Reads from an engine's description of an image which registries it may have come from. */
final class ImageOrigins {
    private ImageOrigins() {}

    /** Returns each origin as a repository with a digest, and each name under {@code localhost} with its tag. */
    static List<ImageName> of(JsonNode image) {
        // Docker's containerd store gives local builds a digest too. Its later versions say whether an image was built
        // or pulled.
        boolean built = !image.at("/Identity/Build").isEmpty()
                && image.at("/Identity/Pull").isEmpty();
        if (built) {
            return List.of();
        }
        List<ImageName> present = Stream.concat(
                        names(image.path("RepoDigests")),
                        names(image.path("RepoTags")).filter(ImageName::isLocal))
                .toList();
        // Podman drops an image's digests when it loses its last name, as when its tag moves to a newer image.
        String digest = image.path("Digest").asString("");
        return present.isEmpty()
                ? names(image.path("NamesHistory"))
                        .map(name -> new ImageName(name.repository(), digest))
                        .toList()
                : present;
    }

    private static Stream<ImageName> names(JsonNode list) {
        return list.valueStream().flatMap(name -> {
            try {
                return Stream.of(ImageName.parse(name.asString()));
            } catch (IllegalArgumentException noName) {
                return Stream.empty();
            }
        });
    }
}
