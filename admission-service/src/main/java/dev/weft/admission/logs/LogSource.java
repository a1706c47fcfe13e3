package dev.weft.admission.logs;

import dev.weft.contracts.api.LogProtocol;
import dev.weft.platform.web.ApiException;
import java.io.IOException;

/** One request's way through the logs of a job or a service. */
interface LogSource {
    /** Copies what is new, and returns whether more may come. */
    boolean copyTo(LogReply out, boolean follow) throws IOException, InterruptedException;

    /** One word, from which another request can go on after all that has been copied. */
    String position();

    static ApiException badPosition() {
        return ApiException.invalid(
                LogProtocol.FROM_HEADER, "must be " + LogProtocol.START + ", or the position of a piece of this log");
    }
}
