package dev.weft.admission.webhooks;

import dev.weft.admission.queues.QueueTable;
import dev.weft.contracts.sharing.WebhookSecret;
import dev.weft.contracts.sharing.WebhookSecretRequest;
import dev.weft.platform.web.ApiException;
import dev.weft.platform.web.Bodies;
import dev.weft.platform.web.QueryRules;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import org.springframework.http.CacheControl;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** Read and replace the secret of a queue's webhook. The gateway lets only admins through. */
@RestController
@RequestMapping("/v1/queues/{name}/webhook-secret")
class WebhookSecretRoutes {
    private final QueueTable queues;
    private final WebhookSecrets secrets;
    private final TransactionTemplate transactions;

    WebhookSecretRoutes(QueueTable queues, WebhookSecrets secrets, TransactionTemplate transactions) {
        this.queues = queues;
        this.secrets = secrets;
        this.transactions = transactions;
    }

    @GetMapping
    ResponseEntity<WebhookSecret> read(@PathVariable String name, HttpServletRequest request) {
        QueryRules.allowOnly(request);
        queues.require(QueryRules.name("name", name));
        return current(name);
    }

    @PostMapping
    ResponseEntity<WebhookSecret> replace(@PathVariable String name, HttpServletRequest request) throws IOException {
        String given = Bodies.record(request, WebhookSecretRequest.class).secret();
        QueryRules.allowOnly(request);
        transactions.executeWithoutResult(status -> {
            queues.require(QueryRules.name("name", name));
            secrets.replace(name, given);
        });
        return current(name);
    }

    private ResponseEntity<WebhookSecret> current(String queue) {
        WebhookSecrets.Stored stored = secrets.find(queue)
                .orElseThrow(() -> new ApiException(
                        HttpStatus.NOT_FOUND,
                        "no_such_secret",
                        "the queue " + queue
                                + " has no webhook secret: give it a webhook, or rotate the secret to make one"));
        return ResponseEntity.ok().cacheControl(CacheControl.noStore()).body(stored.view());
    }
}
