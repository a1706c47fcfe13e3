package dev.weft.client.slurm;

import dev.weft.client.console.CommandException;
import dev.weft.client.console.Text;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * The queues that {@code --partition} names, and the script's nodes there. A job asks Weft only for a number of GPUs, so a
 * queue whose hosts would split them in another way than the script needs is left out here.
 *
 * @param queues empty if the script names none
 */
record Partitions(List<String> queues, NodeLayout layout) {
    /** @param hostSizes the GPUs of each host in the pool of a queue, or of the token's if none is given */
    static Partitions of(
            SlurmOptions options, Function<Optional<String>, List<Integer>> hostSizes, List<String> notes) {
        Optional<String> given = options.get("partition");
        if (given.filter(names -> names.contains(",")).isEmpty()) {
            return new Partitions(given.stream().toList(), NodeLayout.of(options, () -> hostSizes.apply(given), notes));
        }
        NodeLayout layout = null;
        List<String> queues = new ArrayList<>();
        Map<String, String> leftOut = new LinkedHashMap<>();
        for (String queue : given.orElseThrow().split(",", -1)) {
            if (queue.isEmpty()) {
                throw options.refusal("partition", "must be names between commas, as in a,b");
            }
            try {
                List<String> itsNotes = new ArrayList<>();
                NodeLayout there = NodeLayout.of(options, () -> hostSizes.apply(Optional.of(queue)), itsNotes);
                if (layout == null) {
                    layout = there;
                    notes.addAll(itsNotes);
                }
                if (there.equals(layout)) {
                    queues.add(queue);
                } else {
                    leftOut.put(
                            queue,
                            "the job would have %d nodes there, and not %d".formatted(there.nodes(), layout.nodes()));
                }
            } catch (CommandException doesNotFit) {
                leftOut.put(queue, String.valueOf(doesNotFit.getMessage()));
            }
        }
        if (layout == null) {
            throw CommandException.badInput(leftOut.entrySet().stream()
                    .map(why -> "in " + Text.printable(why.getKey()) + ", " + why.getValue())
                    .collect(Collectors.joining("\n")));
        }
        leftOut.forEach((queue, why) -> notes.add("the partition " + Text.printable(queue) + " is left out: " + why));
        return new Partitions(queues, layout);
    }
}
