package dev.weft.executor.container.engine;

import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Reads from an engine's description of an image which registries it may have come from. */
final class Origins {
    private Origins() {}

    /** Returns each as a repository with a digest, and any name under localhost with its tag. */
    static List<ImageName> of(JsonNode image) {
        // Docker's containerd store gives a digest to a local build too, and its later versions say which is which.
        boolean built = !image.at("/Identity/Build").isEmpty()
                && image.at("/Identity/Pull").isEmpty();
        if (built) {
            return List.of();
        }
        List<ImageName> present = Stream.concat(
                        names(image.path("RepoDigests")),
                        names(image.path("RepoTags")).filter(ImageName::isLocal))
                .toList();
        // Podman drops an image's digests with its last name, as when a tag moves on.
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
