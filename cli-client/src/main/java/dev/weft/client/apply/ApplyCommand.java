package dev.weft.client.apply;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.weft.client.api.Api;
import dev.weft.client.api.ApiFailure;
import dev.weft.client.command.ClientCommand;
import dev.weft.client.command.Endpoint;
import dev.weft.client.command.LaunchOptions;
import dev.weft.client.console.CommandException;
import dev.weft.client.console.Output;
import dev.weft.client.console.Table;
import dev.weft.client.documents.Document;
import dev.weft.client.documents.Documents;
import dev.weft.client.documents.Kind;
import dev.weft.client.jobs.SubmitCommand;
import dev.weft.client.sharing.Warnings;
import dev.weft.contracts.api.Page;
import dev.weft.contracts.json.Json;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** {@code weft apply}. */
@Command(
        name = "apply",
        description = "Store the pools, queues and services, and submit the jobs, that YAML or JSON files describe.",
        footer = "%nA document has the API's fields, a name, and a kind: pool, queue, service or job (the default).")
public final class ApplyCommand extends ClientCommand {
    @Option(
            names = {"-f", "--file"},
            required = true,
            arity = "1..*",
            paramLabel = "FILE",
            description = "Files, folders of them, or - for standard input.")
    private List<Path> places;

    @Option(names = "--dry-run", description = "Only check the files. It needs no stack, and so looks up no job's id.")
    private boolean dryRun;

    @Option(
            names = "--idempotency-key",
            paramLabel = "KEY",
            description = "Applying the same files with the same key again submits no job twice.")
    private String key = UUID.randomUUID().toString();

    @Mixin
    private Output output;

    private List<Document> documents = List.of();
    private final List<Applied> applied = new ArrayList<>();

    /** @param id a submitted job's */
    record Applied(
            Kind kind,
            String name,
            @Nullable String id,

            @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
            String warning) {}

    @Override
    protected void checkInput() {
        SubmitCommand.checkKey(key);
        List<Document> found =
                places.stream().flatMap(place -> Documents.in(place).stream()).toList();
        DocumentChecks.check(found);
        documents = found.stream()
                .sorted(Comparator.comparing(ApplyCommand::followsJobs).thenComparing(Document::kind))
                .toList();
    }

    /** Such a service is sent last, when the jobs that it names have their ids. */
    private static boolean followsJobs(Document document) {
        return document.kind() == Kind.SERVICE
                && !document.fields().path("after").isEmpty();
    }

    @Override
    public Integer call() {
        if (!dryRun) {
            return super.call();
        }
        checkInput();
        documents.forEach(document -> applied.add(new Applied(document.kind(), document.name(), null, null)));
        print();
        return ExitCode.OK;
    }

    @Override
    protected int run(Endpoint stack) {
        JobReferences.checkIds(documents, stack.api());
        try {
            documents.forEach(document -> applied.add(apply(document, stack)));
            return ExitCode.OK;
        } finally {
            // Also after a refusal, since what came before it stays.
            if (!applied.isEmpty()) {
                print();
            }
        }
    }

    private Applied apply(Document document, Endpoint stack) {
        Kind kind = document.kind();
        ObjectNode body = document.body(kind);
        if (kind == Kind.JOB || kind == Kind.SERVICE) {
            LaunchOptions.defaultWorkdir(body, stack instanceof Endpoint.Local);
            replaceNamesWithIds(body);
        }
        try {
            if (kind == Kind.JOB) {
                return submit(body, stack.api());
            }
            JsonNode stored = stack.api().sharing().put(kind.wireName(), document.name(), body);
            return new Applied(kind, document.name(), null, Warnings.of(stored));
        } catch (ApiFailure failure) {
            String rest = applied.size() + " of " + documents.size() + " documents were applied";
            if (failure.kind() == ApiFailure.Kind.REFUSED) {
                throw document.refusal(failure.field(), failure.getMessage() + "; " + rest);
            } else if (applied.isEmpty() && failure.kind() == ApiFailure.Kind.UNREACHABLE) {
                throw failure;
            }
            throw CommandException.failed(
                    failure.getMessage() + "; " + rest + ". To go on, apply them again with --idempotency-key " + key);
        }
    }

    private void replaceNamesWithIds(ObjectNode body) {
        List<Applied> earlier = submitted();
        for (String field : JobReferences.FIELDS) {
            if (body.get(field) instanceof ArrayNode named) {
                ArrayNode ids = body.putArray(field);
                named.forEach(name -> idsOf(name.asString(), earlier).forEach(ids::add));
            }
        }
    }

    private List<Applied> submitted() {
        return applied.stream().filter(done -> done.kind() == Kind.JOB).toList();
    }

    private Applied submit(ObjectNode job, Api api) {
        JsonNode accepted =
                api.jobs().submit(Json.write(job), key + "-" + (submitted().size() + 1));
        return new Applied(Kind.JOB, accepted.path("name").stringValue(""), SubmitCommand.idOf(accepted), null);
    }

    /** What no earlier job is named is an id already. */
    private static List<String> idsOf(String nameOrId, List<Applied> jobs) {
        List<String> ids = jobs.stream()
                .filter(job -> job.name().equals(nameOrId))
                .map(job -> String.valueOf(job.id()))
                .toList();
        return ids.isEmpty() ? List.of(nameOrId) : ids;
    }

    private void print() {
        var table = new Table();
        String otherwise = dryRun ? "checked" : "stored";
        applied.forEach(
                done -> table.row(done.kind().wireName(), done.name(), done.id() == null ? otherwise : done.id()));
        output.print(new Page<>(applied, null), out -> {
            table.print(out);
            applied.stream().map(Applied::warning).distinct().forEach(warning -> Warnings.print(warning, out));
        });
    }
}
