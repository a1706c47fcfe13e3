package dev.weft.offline.bench;

import dev.weft.simulator.scenario.ScenarioReader;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** The size of a generated scenario, written as in {@code --size 4000x10000}. */
record ScenarioSize(int gpus, int jobs) {
    private static final Pattern SIZE = Pattern.compile("(\\d{1,9})[xX×](\\d{1,9})");

    static final class Converter implements ITypeConverter<ScenarioSize> {
        @Override
        public ScenarioSize convert(String text) {
            Matcher parts = SIZE.matcher(text.strip());
            if (!parts.matches()) {
                throw new TypeConversionException("'" + text + "' is not GPUSxJOBS, such as 4000x10000");
            }
            var size = new ScenarioSize(Integer.parseInt(parts.group(1)), Integer.parseInt(parts.group(2)));
            if (size.gpus < 1 || size.gpus > ScenarioReader.MAX_GPUS || size.jobs > ScenarioReader.MAX_JOBS) {
                throw new TypeConversionException("'%s' must be 1 to %d GPUs and at most %d jobs"
                        .formatted(text, ScenarioReader.MAX_GPUS, ScenarioReader.MAX_JOBS));
            }
            return size;
        }
    }
}
