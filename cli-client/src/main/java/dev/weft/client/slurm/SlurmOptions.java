package dev.weft.client.slurm;

import dev.weft.client.console.CommandException;
import dev.weft.client.console.Text;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** The options of one job, by their long names. Of two values for an option, the later holds. */
final class SlurmOptions {
    /** Options that say the same thing in different ways, so that one on the command line replaces the script's others. */
    private static final List<List<String>> ALTERNATIVES = List.of(
            List.of("mem", "mem-per-cpu", "mem-per-gpu"),
            List.of("cpus-per-task", "cpus-per-gpu"),
            List.of("gres", "gpus-per-node"),
            List.of("requeue", "no-requeue"));

    /** Those whose variable is SBATCH_ and the name in capitals. */
    private static final List<String> WITH_VARIABLE = List.of("""
            account acctg-freq batch clusters constraint container core-spec cpus-per-gpu delay-boot distribution error \
            exclusive export get-user-env gpu-bind gpu-freq gpus gpus-per-node gpus-per-task gres gres-flags hint \
            ignore-pbs input job-name mem-bind mem-per-cpu mem-per-gpu network no-kill no-requeue open-mode output \
            overcommit partition power profile qos requeue reservation signal spread-job thread-spec threads-per-core \
            use-min-nodes wait wait-all-nodes wckey""".split(" ", -1));

    private static final Map<String, String> OTHER_VARIABLES =
            Map.of("SBATCH_ARRAY_INX", "array", "SBATCH_MEM_PER_NODE", "mem", "SBATCH_TIMELIMIT", "time");

    private final Map<String, String> values = new LinkedHashMap<>();

    /** Adds a note on each SBATCH_ variable that it does not read. */
    static SlurmOptions fromVariables(Map<String, String> environment, List<String> notes) {
        Map<String, String> names = new LinkedHashMap<>(OTHER_VARIABLES);
        WITH_VARIABLE.forEach(name -> names.put("SBATCH_" + asVariable(name), name));
        var options = new SlurmOptions();
        new TreeMap<>(environment).forEach((variable, value) -> {
            if (!variable.startsWith("SBATCH_") || value.isEmpty()) {
                return;
            }
            String name = names.get(variable);
            if (name == null) {
                notes.add(Text.printable(variable) + " is ignored: give it as an option");
            } else if (SlurmOption.named(name).takesValue()) {
                options.values.put(name, value);
            } else if (!value.matches("(?i)0|no|off|false")) {
                options.values.put(name, "");
            }
        });
        return options;
    }

    static String asVariable(String name) {
        return name.toUpperCase(Locale.ROOT).replace('-', '_');
    }

    /** Takes one option and its value from the front, as getopt does. */
    void take(Deque<String> words) {
        String word = words.remove();
        if (word.startsWith("--")) {
            String[] parts = word.substring(2).split("=", 2);
            SlurmOption option = SlurmOption.named(parts[0]);
            values.put(option.name(), parts.length > 1 ? parts[1] : valueOf(option, words));
        } else if (word.startsWith("-") && word.length() > 1) {
            SlurmOption option = SlurmOption.lettered(word.substring(1, 2));
            String rest = word.substring(2);
            values.put(option.name(), option.takesValue() && !rest.isEmpty() ? rest : valueOf(option, words));
            if (!option.takesValue() && !rest.isEmpty()) {
                words.push("-" + rest);
            }
        } else {
            throw CommandException.badInput("\"" + Text.printable(word) + "\" is not an option of sbatch");
        }
    }

    private static String valueOf(SlurmOption option, Deque<String> words) {
        if (option.takesValue() && words.isEmpty()) {
            throw CommandException.badInput("--" + option.name() + " needs a value");
        }
        return option.takesValue() ? words.remove() : "";
    }

    /** An empty value takes back the earlier one. */
    void overrideWith(SlurmOptions later) {
        for (List<String> group : ALTERNATIVES) {
            if (group.stream().anyMatch(later.values::containsKey)) {
                group.forEach(values::remove);
            }
        }
        values.putAll(later.values);
        values.entrySet()
                .removeIf(entry -> entry.getValue().isEmpty()
                        && SlurmOption.named(entry.getKey()).takesValue());
    }

    /** Refuses what Weft cannot do, and returns a note on each option that it ignores. */
    List<String> check() {
        for (List<String> group : ALTERNATIVES) {
            List<String> given = group.stream().filter(this::has).toList();
            if (given.size() > 1) {
                throw refusal(given.get(0), "cannot be given with --" + given.get(1));
            }
        }
        List<String> notes = new ArrayList<>();
        for (String name : values.keySet()) {
            SlurmOption option = SlurmOption.named(name);
            if (option.treatment() == SlurmOption.Treatment.REFUSED) {
                throw refusal(name, "is refused: " + option.why());
            } else if (option.treatment() == SlurmOption.Treatment.IGNORED) {
                notes.add(spelled(name) + " is ignored: " + option.why());
            }
        }
        return notes;
    }

    boolean has(String name) {
        return values.containsKey(name);
    }

    Optional<String> get(String name) {
        return Optional.ofNullable(values.get(name));
    }

    /** Returns 0 if the option is absent. */
    int count(String name) {
        String value = values.get(name);
        if (value != null && !value.matches("0*[1-9]\\d{0,5}")) {
            throw refusal(name, "must be a whole number from 1 to 999999");
        }
        return value == null ? 0 : Integer.parseInt(value);
    }

    String spelled(String name) {
        String value = values.getOrDefault(name, "");
        return Text.printable("--" + name + (value.isEmpty() ? "" : "=" + value));
    }

    CommandException refusal(String name, String problem) {
        return CommandException.badInput(spelled(name) + " " + problem);
    }
}
