package dev.weft.client.slurm;

import dev.weft.client.console.CommandException;
import dev.weft.client.console.Text;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * An option of Slurm's sbatch, and what Weft does with it.
 *
 * @param letter its short spelling, or an empty string
 * @param takesValue false too if the value is optional, and so must be attached to the option
 * @param why what the user is told if it is not mapped
 */
record SlurmOption(String name, String letter, boolean takesValue, Treatment treatment, String why) {

    enum Treatment {
        MAPPED,
        /** The script does the same work without it. */
        IGNORED,
        REFUSED
    }

    private static final List<SlurmOption> ALL = Stream.of(
                    group(Treatment.MAPPED, "", """
                            array/a= begin/b= chdir/D= comment= cpus-per-gpu= cpus-per-task/c= deadline= dependency/d= distribution/m= error/e=
                            exclusive export= gpu-bind= gpus/G= gpus-per-node= gpus-per-task= gres= ignore-pbs input/i=
                            job-name/J= mem= mem-per-cpu= mem-per-gpu= mincpus= no-requeue nodes/N= ntasks/n= ntasks-per-gpu=
                            ntasks-per-node= open-mode= output/o= parsable partition/p= quiet/Q requeue signal= test-only
                            time/t= use-min-nodes wait/W wait-all-nodes= wrap="""),
                    group(Treatment.IGNORED, "Weft sends no mail", "mail-type= mail-user="),
                    group(
                            Treatment.IGNORED,
                            "the queue, which --partition names, decides shares and limits",
                            "account/A= qos/q= wckey= mcs-label= nice priority="),
                    group(Treatment.IGNORED, "Weft chooses the hosts and cores itself", """
                            contiguous cores-per-socket= extra-node-info/B= gres-flags= hint= mem-bind= ntasks-per-core=
                            ntasks-per-socket= oversubscribe/s prefer= sockets-per-node= spread-job switches=
                            threads-per-core="""),
                    group(Treatment.IGNORED, "Weft has nothing like it", """
                            acctg-freq= cpu-freq= delay-boot= get-user-env gpu-freq= network= power= profile= propagate
                            time-min= tmp= verbose/v"""),
                    group(Treatment.IGNORED, "a failed dependency always cancels the job", "kill-on-invalid-dep="),
                    group(
                            Treatment.REFUSED,
                            "Weft cannot choose hosts by name or feature. Name a queue of the right pool with --partition",
                            """
                            batch= cluster-constraint= clusters/M= constraint/C= exclude/x= nodefile/F= nodelist/w=
                            reservation="""),
                    group(
                            Treatment.REFUSED,
                            "Weft holds a job back only for --dependency or --begin",
                            "hold/H licenses/L="),
                    group(Treatment.REFUSED, "use Weft's --image", "container="),
                    group(Treatment.REFUSED, "a job runs as the user of its token", "uid= gid="),
                    group(
                            Treatment.REFUSED,
                            "Weft has nothing like it, and the job would not be the same without it",
                            """
                            bb= bbf= core-spec/S= export-file= gpus-per-socket= no-kill/k overcommit/O reboot
                            thread-spec="""))
            .flatMap(List::stream)
            .toList();

    /** Each word is a name, then /LETTER if it has one, and then = if it takes a value. */
    private static List<SlurmOption> group(Treatment treatment, String why, String words) {
        return Stream.of(words.split("\\s+", -1))
                .map(word -> {
                    String[] spellings = word.replace("=", "").split("/", -1);
                    return new SlurmOption(
                            spellings[0], spellings.length > 1 ? spellings[1] : "", word.endsWith("="), treatment, why);
                })
                .toList();
    }

    static Optional<SlurmOption> exactly(String name) {
        // Slurm takes this older spelling too.
        String current = name.equals("tasks-per-node") ? "ntasks-per-node" : name;
        return ALL.stream().filter(option -> option.name.equals(current)).findFirst();
    }

    /** As with getopt, any beginning that only one name has will do. */
    static SlurmOption named(String name) {
        return exactly(name).orElseGet(() -> {
            List<SlurmOption> begun =
                    ALL.stream().filter(option -> option.name.startsWith(name)).toList();
            if (begun.size() != 1) {
                throw unknown("--" + name, begun.isEmpty() ? "is not an option of sbatch" : "begins several options");
            }
            return begun.get(0);
        });
    }

    static SlurmOption lettered(String letter) {
        return ALL.stream()
                .filter(option -> option.letter.equals(letter))
                .findFirst()
                .orElseThrow(() -> unknown("-" + letter, "is not an option of sbatch"));
    }

    private static CommandException unknown(String spelling, String problem) {
        return CommandException.badInput(Text.printable(spelling) + " " + problem);
    }
}
