package dev.weft.client.apply;

import dev.weft.client.api.Api;
import dev.weft.client.api.ApiFailure;
import dev.weft.client.console.CommandException;
import dev.weft.client.documents.Document;
import dev.weft.client.documents.Kind;
import dev.weft.contracts.api.Names;
import dev.weft.contracts.jobs.JobRequest;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/** Checks the jobs that documents wait for, so that a typo does not leave half of a pipeline running. */
final class JobReferences {
    /** The fields that may name a job of the same files. */
    static final List<String> FIELDS = List.of("after", "afterAny");

    /** The id of an array's job goes on with its index. */
    private static final Pattern ID = Pattern.compile("job-[0-9a-z]{12}(_\\d+)?");

    private JobReferences() {}

    private record Reference(Document document, String field, String job) {
        CommandException refusal(String complaint) {
            return document.refusal(field, "%s names \"%s\", %s".formatted(field, job, complaint));
        }
    }

    /** Each must be the name of a job in the documents, or have the form of an id. */
    static void checkNames(List<Document> documents) {
        checkOrder(ofKind(Kind.JOB, documents));
        for (Reference reference : leadingOutOf(documents)) {
            if (!ID.matcher(reference.job()).matches()) {
                throw reference.refusal("which is neither the name of an earlier job in these files nor a job's id");
            }
        }
    }

    /** Asks the stack for each job that is named by its id. */
    static void checkIds(List<Document> documents, Api api) {
        Set<String> asked = new HashSet<>();
        for (Reference reference : leadingOutOf(documents)) {
            try {
                if (asked.add(reference.job())) {
                    api.jobs().get(reference.job());
                }
            } catch (ApiFailure failure) {
                if (failure.code().equals("no_such_job")) {
                    throw reference.refusal("and there is no such job; nothing was applied");
                }
                throw failure;
            }
        }
    }

    /** A dependency's name stands for an id, which a job has only once it is submitted. */
    private static void checkOrder(List<Document> jobs) {
        Map<String, Integer> toCome = new HashMap<>();
        jobs.forEach(job -> toCome.merge(job.name(), 1, Integer::sum));
        for (Document job : jobs) {
            for (Reference reference : referencesOf(job)) {
                if (toCome.getOrDefault(reference.job(), 0) > 0) {
                    throw reference.refusal("which must then be described before this job");
                }
            }
            toCome.merge(job.name(), -1, Integer::sum);
        }
    }

    /** Those that name no job that is submitted before their own document is sent. */
    private static List<Reference> leadingOutOf(List<Document> documents) {
        Set<String> names = new HashSet<>();
        List<Reference> outside = new ArrayList<>();
        for (Kind kind : List.of(Kind.JOB, Kind.SERVICE)) {
            for (Document document : ofKind(kind, documents)) {
                referencesOf(document).stream()
                        .filter(reference -> !names.contains(reference.job()))
                        .forEach(outside::add);
                if (kind == Kind.JOB) {
                    // A job that has no name gets its program's.
                    names.add(JobRequest.read(document.body(kind), Names.DEFAULT_QUEUE)
                            .spec()
                            .name());
                }
            }
        }
        return outside;
    }

    private static List<Reference> referencesOf(Document document) {
        List<Reference> references = new ArrayList<>();
        for (String field : FIELDS) {
            document.fields()
                    .path(field)
                    .forEach(job -> references.add(new Reference(document, field, job.asString())));
        }
        return references;
    }

    private static List<Document> ofKind(Kind kind, List<Document> documents) {
        return documents.stream().filter(document -> document.kind() == kind).toList();
    }
}
