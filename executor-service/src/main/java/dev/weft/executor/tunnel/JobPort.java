package dev.weft.executor.tunnel;

import dev.weft.contracts.tunnel.TunnelSocket;
import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;

/** The way from this host to one port of a running job. */
interface JobPort {

    /**
     * Makes one connection.
     *
     * @param notes takes what the job's owner should be told, even though the connection was made
     * @throws NotListening if trying again soon may help
     */
    TunnelSocket connect(Consumer<String> notes) throws IOException, InterruptedException;

    /** The job's server is not there, or not yet. */
    final class NotListening extends IOException {

        private static final long serialVersionUID = 1;

        NotListening(String message) {
            super(message);
        }

        /** {@code others} are the ports on which the job does listen. */
        static NotListening on(int port, List<Integer> others) {
            return new NotListening(
                    "the job does not listen on port " + port + (others.isEmpty() ? " yet" : ", only on " + others));
        }
    }
}
