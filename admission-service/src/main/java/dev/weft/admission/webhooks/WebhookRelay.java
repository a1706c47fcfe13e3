package dev.weft.admission.webhooks;

import dev.weft.admission.webhooks.WebhookOutbox.Lease;
import dev.weft.admission.webhooks.WebhookOutbox.Turn;
import dev.weft.admission.webhooks.WebhookSender.Reply;
import dev.weft.platform.Worker;
import dev.weft.platform.web.ApiException;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.dao.DataAccessException;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;
import org.springframework.stereotype.Component;
import org.springframework.transaction.TransactionException;

/**
 * Moves events from the outbox to their receivers. Each queue's turn has a thread of its own, which only sends. This
 * worker's thread does all the reading and writing, so the webhooks together take one of the database's connections.
 */
@Component
class WebhookRelay extends Worker {
    private static final Logger LOG = LoggerFactory.getLogger(WebhookRelay.class);

    /** How soon it notices a pause or a lease that has ended. */
    private static final Duration POLL_INTERVAL = Duration.ofSeconds(1);

    private static final Duration GIVE_UP_INTERVAL = Duration.ofMinutes(1);

    /** The least that Standard Webhooks recommends. */
    private static final Duration REQUEST_TIMEOUT = Duration.ofSeconds(15);

    /** No request starts later in a turn, so progress is stored, and a new URL or secret is seen, this often. */
    private static final Duration TURN = Duration.ofSeconds(1);

    private static final Duration FIRST_PAUSE = Duration.ofSeconds(1);
    private static final Duration LONGEST_PAUSE = Duration.ofMinutes(1);

    /** The largest part that is taken off a pause at random, so that queues with one receiver do not retry together. */
    private static final double JITTER = 0.2;

    private static final Duration STOP_TIMEOUT = Duration.ofSeconds(2);

    private final WebhookOutbox outbox;
    private final WebhookTable webhooks;
    private final WebhookSecrets secrets;
    private final WebhookSender sender = new WebhookSender(REQUEST_TIMEOUT);
    private final ExecutorService turns =
            Executors.newCachedThreadPool(new CustomizableThreadFactory("admission-webhook-"));
    private final Queue<Turn> ended = new ConcurrentLinkedQueue<>();
    private Instant nextGiveUp = Instant.MIN;

    private record Receiver(URI url, List<String> secrets) {}

    WebhookRelay(WebhookOutbox outbox, WebhookTable webhooks, WebhookSecrets secrets) {
        super("admission-webhooks");
        this.outbox = outbox;
        this.webhooks = webhooks;
        this.secrets = secrets;
    }

    @Override
    protected void wake() {
        outbox.announce();
    }

    @Override
    protected void round() throws InterruptedException {
        outbox.awaitWork(POLL_INTERVAL);
        settleEnded();
        outbox.leaseDue().forEach(this::begin);
        Instant now = Instant.now();
        if (now.isAfter(nextGiveUp)) {
            nextGiveUp = now.plus(GIVE_UP_INTERVAL);
            outbox.giveUpOld(now);
        }
    }

    private void begin(Lease lease) {
        // The events are read first, so that none that was recorded after a change of the URL goes to the old one.
        List<WebhookMessage> messages = outbox.oldest(lease.queue());
        receiverOf(lease.queue())
                .ifPresentOrElse(
                        receiver -> turns.execute(() -> end(deliver(lease, receiver, messages))),
                        () -> end(
                                failed(
                                        lease,
                                        List.of(),
                                        Reply.none(
                                                "the webhook was stored under another secrets key: restore that key, or set the webhook again"))));
    }

    private Optional<Receiver> receiverOf(String queue) {
        try {
            return webhooks.url(queue)
                    .flatMap(url -> secrets.find(queue).map(stored -> new Receiver(URI.create(url), stored.signing())));
        } catch (ApiException noKey) {
            return Optional.empty();
        }
    }

    /** It stops at the first failure, so that no event overtakes another. */
    private Turn deliver(Lease lease, Receiver receiver, List<WebhookMessage> messages) {
        long start = System.nanoTime();
        List<Long> delivered = new ArrayList<>();
        for (WebhookMessage message : messages) {
            Reply reply = sender.send(receiver.url(), receiver.secrets(), message);
            if (reply.saysTooLarge()) {
                // Otherwise one job with long labels would hold up its whole queue's events for days.
                return new Turn(lease, delivered, List.of(message.eventId()), reply.error(), 0, Duration.ZERO);
            } else if (reply.error() == null) {
                delivered.add(message.eventId());
            } else if (!turns.isShutdown()) {
                return failed(lease, delivered, reply);
            }
            if (turns.isShutdown() || System.nanoTime() - start > TURN.toNanos()) {
                break;
            }
        }
        return new Turn(lease, delivered, List.of(), null, 0, Duration.ZERO);
    }

    private static Turn failed(Lease lease, List<Long> delivered, Reply reply) {
        int failures = delivered.isEmpty() ? lease.failuresInARow() + 1 : 1;
        if (failures == 1) {
            LOG.warn("the webhook of the queue {} will be tried again: {}", lease.queue(), reply.error());
        }
        return new Turn(lease, delivered, List.of(), reply.error(), failures, pauseAfter(failures, reply.retryAfter()));
    }

    static Duration pauseAfter(int failuresInARow, Duration asked) {
        double doubled = Math.min(
                Math.scalb((double) FIRST_PAUSE.toMillis(), failuresInARow - 1), (double) LONGEST_PAUSE.toMillis());
        long millis = Math.round(doubled * (1 - ThreadLocalRandom.current().nextDouble(JITTER)));
        return Duration.ofMillis(Math.max(millis, Math.min(asked.toMillis(), LONGEST_PAUSE.toMillis())));
    }

    private void end(Turn turn) {
        ended.add(turn);
        outbox.announce();
    }

    /** A turn stays in the list until it is stored, so an outage of the database repeats no event. */
    private void settleEnded() {
        for (Turn turn = ended.peek(); turn != null; turn = ended.peek()) {
            outbox.settle(turn);
            ended.remove();
        }
    }

    /** Hands the leases back, so that another instance, or this one after its restart, goes on at once. */
    @Override
    protected void finish() {
        turns.shutdown();
        sender.close();
        try {
            var unused = turns.awaitTermination(STOP_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
            settleEnded();
        } catch (InterruptedException impatient) {
            Thread.currentThread().interrupt();
        } catch (DataAccessException | TransactionException down) {
            LOG.warn("the webhooks' leases could not be handed back, and will run out", down);
        }
    }
}
