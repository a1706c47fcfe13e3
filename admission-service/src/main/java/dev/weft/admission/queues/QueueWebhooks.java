package dev.weft.admission.queues;

import dev.weft.contracts.sharing.QueueView;
import dev.weft.platform.web.Caller;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Keeps the queues' webhooks, which are stored apart from their other settings. */
public interface QueueWebhooks {
    /** Sets a stored queue's URL, or removes it, in the current transaction. */
    void set(String queue, @Nullable String url);

    /** The queues with their webhooks' status, and for an admin with the URLs too. */
    List<QueueView> shownTo(Caller caller, List<QueueView> queues);
}
