package dev.weft.scheduling.draft;

import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.Resources;
import dev.weft.scheduling.pool.Run;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/** Formats the counts, names and times in the reasons that users read. */
public final class ReasonText {
    private static final int MAX_NAMES = 3;
    private static final int MINUTES_IN_WORDS = 120;

    private ReasonText() {}

    public static String gpus(int count) {
        return count + (count == 1 ? " GPU" : " GPUs");
    }

    /** As in "4 cores and 1.5 GiB of memory". An amount that {@code named} lacks is left out. */
    public static String resources(Resources amount, Resources named) {
        String cores = decimal(amount.cores());
        List<String> words = new ArrayList<>();
        if (named.cores() > 0) {
            words.add(cores + (cores.equals("1") ? " core" : " cores"));
        }
        if (named.memory() > 0) {
            double mebibytes = amount.memory() / (double) (1 << 20);
            words.add((mebibytes < 1024 ? decimal(mebibytes) + " MiB" : decimal(mebibytes / 1024) + " GiB")
                    + " of memory");
        }
        return String.join(" and ", words);
    }

    public static String decimal(double value) {
        return BigDecimal.valueOf(value)
                .setScale(3, RoundingMode.HALF_UP)
                .stripTrailingZeros()
                .toPlainString();
    }

    public static String are(int count) {
        return count + (count == 1 ? " is" : " are");
    }

    public static String some(List<String> names) {
        String first = String.join(", ", names.subList(0, Math.min(names.size(), MAX_NAMES)));
        return names.size() > MAX_NAMES ? first + " and " + (names.size() - MAX_NAMES) + " more" : first;
    }

    public static String jobs(Collection<Run> runs) {
        return some(runs.stream().map(run -> run.job().id().value()).toList());
    }

    public static String hosts(Block block, Draft draft) {
        return some(block.parts().stream()
                .map(part -> draft.pool().inventory().host(part.host()).name())
                .toList());
    }

    /** Rounds down to the unit in which {@link #time} prints it. */
    public static Duration rounded(Duration time) {
        if (time.toMinutes() >= MINUTES_IN_WORDS) {
            return Duration.ofHours(time.toHours());
        }
        return time.toMinutes() > 0 ? Duration.ofMinutes(time.toMinutes()) : Duration.ofSeconds(time.toSeconds());
    }

    public static String time(Duration time) {
        if (time.toMinutes() >= MINUTES_IN_WORDS) {
            return time.toHours() + " h";
        }
        return time.toMinutes() > 0 ? time.toMinutes() + " min" : time.toSeconds() + " s";
    }
}
