package dev.weft.contracts.files;

/**
 * How far an upload has come.
 *
 * @param received the offset of the piece to send next, or {@code size} once the archive is whole
 */
public record BundleView(String id, int size, int received) {}
