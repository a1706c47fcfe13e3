package dev.weft.admission.logs;

import dev.weft.contracts.api.LogProtocol;
import dev.weft.platform.web.ApiException;
import java.io.IOException;

/** Reads the logs of a job or a service for one request, and keeps that request's position in them. */
interface LogSource {
    /** Copies what is new, and returns whether more may come. */
    boolean copyTo(LogReply out, boolean follow) throws IOException;

    /** The position as one word, from which a later request can resume. */
    String position();

    static ApiException badPosition() {
        return ApiException.invalid(
                LogProtocol.FROM_HEADER, "must be " + LogProtocol.START + ", or the position of a piece of this log");
    }
}
