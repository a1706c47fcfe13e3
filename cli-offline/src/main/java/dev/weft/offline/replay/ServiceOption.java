package dev.weft.offline.replay;

import dev.weft.client.console.CommandException;
import dev.weft.client.console.Text;
import dev.weft.contracts.input.BadInputException;
import dev.weft.simulator.replay.Demand;
import dev.weft.tables.traffic.TrafficReader;
import dev.weft.tables.traffic.TrafficValues;
import java.nio.file.Path;
import java.time.ZoneId;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The value of {@code --service}. */
record ServiceOption(Path traffic, int peak) {
    private static final Pattern FORM = Pattern.compile("(.+):0*([1-9]\\d{0,8})");

    static ServiceOption parse(String text) {
        Matcher parts = FORM.matcher(text);
        if (!parts.matches()) {
            throw CommandException.badInput(Text.printable(
                    "--service must be TRAFFIC:PEAK with a peak of at least 1, such as traffic.csv:16, not " + text));
        }
        return new ServiceOption(Path.of(parts.group(1)), Integer.parseInt(parts.group(2)));
    }

    Demand read(ZoneId zone, @Nullable TrafficValues values, int clusterGpus) {
        if (peak >= clusterGpus) {
            throw CommandException.badInput(
                    "a service's peak of %d leaves no GPU of %d for jobs".formatted(peak, clusterGpus));
        }
        try {
            return Demand.of(TrafficReader.read(traffic, zone, values).requestsByStep(), peak);
        } catch (BadInputException refusal) {
            throw CommandException.badFile(traffic, refusal);
        }
    }
}
