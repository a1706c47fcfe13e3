package dev.weft.contracts.files;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a path in a job's working folder names.
 *
 * @param items a page of a folder's entries, by name
 * @param next the next page's cursor
 */
public record FileListing(
        int attempt,
        String host,
        JobFile file,
        List<JobFile> items,
        @Nullable String next) {}
