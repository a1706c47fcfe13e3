package dev.weft.contracts.files;

/** The limits of a bundle, which is a gzipped tar archive whose id is its SHA-256. */
public final class Bundles {

    /** The most that a bundle's files may hold together. */
    public static final int MAX_BYTES = 256 << 20;

    /** Files, folders and links. */
    public static final int MAX_ENTRIES = 50_000;

    /** An archive of files that do not compress is larger than they are. */
    public static final int MAX_ARCHIVE_BYTES = MAX_BYTES + (16 << 20);

    /** The most that one request may upload. */
    public static final int PIECE_BYTES = 256 << 10;

    public static final String NO_SUCH_BUNDLE = "no_such_bundle";

    private Bundles() {}
}
