package dev.weft.client.files;

import dev.weft.client.bundle.BundleUploader;
import dev.weft.client.command.ClientCommand;
import dev.weft.client.command.Endpoint;
import dev.weft.client.console.Output;
import dev.weft.contracts.json.Json;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
        name = "upload",
        description = "Upload a folder as --upload does, and print its id for --bundle or a file's bundle field.")
public final class UploadCommand extends ClientCommand {

    @Parameters(paramLabel = "DIR", description = "The folder.")
    private Path folder;

    @Mixin
    private Output output;

    @Override
    protected int run(Endpoint stack) {
        String id = BundleUploader.upload(folder, stack.api().files(), output.err());
        output.print(Json.MAPPER.createObjectNode().put("id", id), out -> out.println(id));
        return ExitCode.OK;
    }
}
