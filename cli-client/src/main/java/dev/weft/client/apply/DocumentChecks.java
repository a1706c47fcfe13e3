package dev.weft.client.apply;

import dev.weft.client.documents.Document;
import dev.weft.client.documents.Kind;
import dev.weft.contracts.api.Names;
import dev.weft.contracts.jobs.JobRequest;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.schema.InvalidRequestException;
import dev.weft.contracts.schema.RequestReader;
import dev.weft.contracts.services.ServiceRequest;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import tools.jackson.databind.JsonNode;

/** Finds the mistakes that need no stack. The fields are checked by the same records as in the API. */
public final class DocumentChecks {
    /** The fields that may name a job of the same files. */
    static final List<String> DEPENDENCY_FIELDS = List.of("after", "afterAny");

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
        checkOrder(documents.stream()
                .filter(document -> document.kind() == Kind.JOB)
                .toList());
    }

    private static void checkFields(Document document) {
        byte[] body = Json.MAPPER.writeValueAsBytes(document.body(document.kind()));
        try {
            JsonNode fields = RequestReader.parse(body, document.kind().request());
            var unused = switch (document.kind()) {
                case POOL, QUEUE -> RequestReader.read(fields, document.kind().request());
                case SERVICE -> ServiceRequest.read(fields, Names.DEFAULT_QUEUE);
                case JOB -> JobRequest.read(fields, Names.DEFAULT_QUEUE);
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

    /** A dependency's name stands for an id, which a job has only once it is submitted. */
    private static void checkOrder(List<Document> jobs) {
        Map<String, Integer> toCome = new HashMap<>();
        jobs.forEach(job -> toCome.merge(job.name(), 1, Integer::sum));
        for (Document job : jobs) {
            for (String field : DEPENDENCY_FIELDS) {
                for (JsonNode earlier : job.fields().path(field)) {
                    if (toCome.getOrDefault(earlier.asString(), 0) > 0) {
                        throw job.refusal(
                                field, field + " names " + earlier + ", which must then be described before this job");
                    }
                }
            }
            toCome.merge(job.name(), -1, Integer::sum);
        }
    }
}
