package dev.weft.client.services;

import dev.weft.client.api.Api;
import dev.weft.client.api.ApiFailure;
import dev.weft.client.api.WaitBudget;
import dev.weft.client.command.ClientCommand;
import dev.weft.client.command.Endpoint;
import dev.weft.client.command.OutageTolerance;
import dev.weft.client.command.TimeoutOption;
import dev.weft.client.console.CommandException;
import dev.weft.client.console.Output;
import dev.weft.contracts.services.Rollout;
import dev.weft.contracts.services.ServiceView;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

/** {@code weft service wait}. */
@Command(
        name = "wait",
        description = "Wait until the last put has rolled out, and so for the jobs in its --after.",
        exitCodeListHeading = "Exit codes:%n",
        exitCodeList = {
            "0:Only its spec runs, on at least --min-replicas.",
            "1:The rollout or one of its jobs failed, or Weft is unreachable.",
            "2:Bad input, such as an unknown service.",
            "124:The timeout passed first."
        })
final class WaitForRolloutCommand extends ClientCommand {
    @Parameters(paramLabel = "NAME", description = "The service.")
    private String name;

    @Mixin
    private TimeoutOption timeout;

    @Mixin
    private Output output;

    @Override
    protected void checkInput() {
        var unused = timeout.limit();
    }

    @Override
    protected int run(Endpoint stack) {
        JsonNode lastSeen = awaitOutcome(stack);
        ServiceView service = Api.read(lastSeen, ServiceView.class);
        output.print(lastSeen, out -> ServiceLines.show(service, out));
        if (hasFailed(service)) {
            throw CommandException.failed("the rollout of " + name + " failed");
        } else if (!hasRolledOut(service)) {
            output.err().println("weft: timed out before " + name + " had rolled out");
            return TimeoutOption.TIMED_OUT;
        }
        return ExitCode.OK;
    }

    private JsonNode awaitOutcome(Endpoint stack) {
        var budget = new WaitBudget(timeout.limit());
        var outage = new OutageTolerance(OutageTolerance.LONGEST, output.err());
        JsonNode service = stack.api().services().get(name);
        while (!hasOutcome(Api.read(service, ServiceView.class)) && !budget.isSpent()) {
            budget.pause();
            try {
                service = stack.api().services().get(name);
                outage.end();
            } catch (ApiFailure failure) {
                outage.tolerate(failure);
            }
        }
        return service;
    }

    private static boolean hasOutcome(ServiceView service) {
        return hasFailed(service) || hasRolledOut(service);
    }

    private static boolean hasFailed(ServiceView service) {
        return service.rollout() != null && service.rollout().state() == Rollout.State.FAILED;
    }

    private static boolean hasRolledOut(ServiceView service) {
        return service.rollout() != null
                && service.rollout().state() == Rollout.State.COMPLETE
                && service.readyReplicas() >= service.spec().minReplicas();
    }
}
