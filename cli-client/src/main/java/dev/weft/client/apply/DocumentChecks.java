package dev.weft.client.apply;

import dev.weft.client.documents.Document;
import dev.weft.client.documents.Kind;
import dev.weft.contracts.api.Names;
import dev.weft.contracts.jobs.JobRequest;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.schema.InvalidRequestException;
import dev.weft.contracts.schema.RequestReader;
import dev.weft.contracts.services.ServiceRequest;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import tools.jackson.databind.JsonNode;

/** Finds the mistakes that need no stack. The fields are checked by the same records as in the API. */
public final class DocumentChecks {
    private DocumentChecks() {}

    /** Throws for the first mistake. */
    public static void check(List<Document> documents) {
        Set<String> seen = new HashSet<>();
        for (Document document : documents) {
            checkFields(document);
            if (document.kind() != Kind.JOB) {
                checkName(document, seen);
            }
        }
        JobReferences.checkNames(documents);
    }

    private static void checkFields(Document document) {
        byte[] body = Json.MAPPER.writeValueAsBytes(document.body(document.kind()));
        try {
            JsonNode fields = RequestReader.parse(body, document.kind().request());
            var unused = switch (document.kind()) {
                case POOL, QUEUE -> RequestReader.read(fields, document.kind().request());
                case SERVICE -> ServiceRequest.read(fields, Names.DEFAULT_QUEUE);
                case JOB -> checkTimes(document, JobRequest.read(fields, Names.DEFAULT_QUEUE));
            };
        } catch (InvalidRequestException refusal) {
            boolean mayLackKind = refusal.code().equals(InvalidRequestException.UNKNOWN_FIELD)
                    && !document.fields().has("kind");
            throw document.refusal(
                    refusal.field(),
                    refusal.getMessage() + (mayLackKind ? " (a document without a kind is a job)" : ""));
        }
    }

    private static void checkName(Document document, Set<String> seen) {
        String kind = document.kind().wireName();
        if (!Names.isName(document.name())) {
            throw document.refusal("name", "a " + kind + " needs a name of " + Names.RULE);
        }
        if (!seen.add(kind + " " + document.name())) {
            throw document.refusal("name", "the " + kind + " " + document.name() + " is described twice");
        }
    }

    /** The record leaves these to admission, which would refuse the job only when those before it were submitted. */
    private static JobRequest checkTimes(Document document, JobRequest job) {
        Instant finishBy = job.spec().policy().finishBy();
        Instant notBefore = job.spec().policy().notBefore();
        if (finishBy != null && !finishBy.isAfter(Instant.now())) {
            throw document.refusal("finishBy", "finishBy is " + finishBy + ", which is in the past");
        } else if (finishBy != null && notBefore != null && !notBefore.isBefore(finishBy)) {
            throw document.refusal(
                    "notBefore",
                    "notBefore leaves no time to run: it is %s, and finishBy is %s".formatted(notBefore, finishBy));
        }
        return job;
    }
}
