package dev.weft.client.console;

import dev.weft.contracts.bus.HostReport;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** A number of hosts with the same number of GPUs each, written as in {@code --hosts 2x8}. */
public record HostShape(int hosts, int gpusPerHost) {
    private static final int MAX_HOSTS = 10_000;
    private static final Pattern SHAPE = Pattern.compile("(\\d{1,9})[xX×](\\d{1,9})");

    public static final class Converter implements ITypeConverter<HostShape> {
        @Override
        public HostShape convert(String text) {
            Matcher parts = SHAPE.matcher(text.strip());
            if (!parts.matches()) {
                throw new TypeConversionException("'" + text + "' is not HOSTSxGPUS, such as 2x8");
            }
            var shape = new HostShape(Integer.parseInt(parts.group(1)), Integer.parseInt(parts.group(2)));
            if (shape.hosts < 1
                    || shape.hosts > MAX_HOSTS
                    || shape.gpusPerHost < 1
                    || shape.gpusPerHost > HostReport.MAX_GPUS) {
                throw new TypeConversionException(
                        "'%s' must be 1 to %d hosts of 1 to %d GPUs".formatted(text, MAX_HOSTS, HostReport.MAX_GPUS));
            }
            return shape;
        }
    }

    @Override
    public String toString() {
        return hosts + "x" + gpusPerHost;
    }
}
