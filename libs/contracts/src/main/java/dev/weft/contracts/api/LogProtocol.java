package dev.weft.contracts.api;

/**
 * How a log is read so that a broken connection loses nothing. A request with {@link #FROM_HEADER} is answered in
 * pieces: a line {@code LENGTH POSITION}, and then that many bytes. The line {@link #END} follows the last piece.
 */
public final class LogProtocol {
    /** Holds {@link #START}, or the position of the last piece that the reader has had whole. */
    public static final String FROM_HEADER = "Weft-Log-From";

    public static final String START = "start";
    public static final String END = "end";
    public static final String CONTENT_TYPE = "application/vnd.weft.log-pieces";

    /** A host's reply of one page says here how long the whole log is at present. */
    public static final String LENGTH_HEADER = "Weft-Log-Length";

    /** The code of a problem that means: this user has too many logs or streams open, so ask again later. */
    public static final String TOO_MANY_FOLLOWERS = "too_many_followers";

    private LogProtocol() {}
}
