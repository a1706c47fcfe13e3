package dev.weft.offline.plan;

import dev.weft.scheduling.model.JobDemand;
import java.math.BigDecimal;
import java.util.Locale;

/** Formats numbers and jobs' names in plan reports. */
final class PlanFormat {
    private PlanFormat() {}

    static String count(long number, String noun) {
        return number + " " + noun + (number == 1 ? "" : "s");
    }

    static String decimal(double number) {
        return String.format(Locale.ROOT, "%.2f", number);
    }

    static String plain(double number) {
        return BigDecimal.valueOf(number).stripTrailingZeros().toPlainString();
    }

    static String withPriority(JobDemand job) {
        return job.id() + " (p" + plain(job.priority()) + ")";
    }
}
