package dev.weft.simulator.scenario;

import dev.weft.contracts.input.InputFile;
import dev.weft.contracts.input.InputJson;
import dev.weft.scheduling.model.GpuRange;
import dev.weft.scheduling.model.JobDemand;
import dev.weft.scheduling.model.Problem;
import dev.weft.scheduling.model.ServiceDemand;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Reads the scenario format of docs/planning.md. */
public final class ScenarioReader {
    private static final int MAX_MEBIBYTES = 16;
    public static final int MAX_GPUS = 16_384;
    private static final int MAX_STEPS = 4_032;
    /** In GPUs × steps: the grid is held in memory and printed. */
    private static final int MAX_CELLS = 10_000_000;

    public static final int MAX_JOBS = 20_000;
    private static final int MAX_SERVICES = 256;
    /** The bound on counts and amounts that have no natural one. */
    private static final int MAX_AMOUNT = 1_000_000_000;

    private final ScenarioFields scenario;
    private final List<Integer> hosts;
    private final int steps;
    private final InheritedGpus inherited;
    private final Map<String, String> placeOfId = new HashMap<>();

    private ScenarioReader(ScenarioFields scenario) {
        this.scenario = scenario;
        scenario.allowOnly("name", "hosts", "steps", "stepMinutes", "decay", "shortfallWeight", "services", "jobs");
        hosts = scenario.integers("hosts", MAX_GPUS, 1, Problem.MAX_HOST_GPUS);
        steps = scenario.integer("steps", 1, MAX_STEPS);
        int gpus = hosts.stream().mapToInt(Integer::intValue).sum();
        if (gpus < 1 || gpus > MAX_GPUS) {
            throw scenario.refusal("hosts must add up to between 1 and " + MAX_GPUS + " GPUs, not " + gpus);
        }
        if (gpus * steps > MAX_CELLS) {
            throw scenario.refusal(
                    gpus + " GPUs over " + steps + " steps is past the limit of " + MAX_CELLS + " cells");
        }
        inherited = new InheritedGpus(hosts);
    }

    /** Throws {@link BadInputException} for a file that is missing, malformed or past a limit. */
    public static Scenario read(Path file) {
        ScenarioFields scenario =
                new ScenarioFields(InputJson.parse(InputFile.read(file, MAX_MEBIBYTES)), "the scenario");
        Problem problem = new ScenarioReader(scenario).problem();
        String name = scenario.has("name")
                ? scenario.text("name")
                : String.valueOf(file.getFileName()).replaceFirst("\\.json$", "");
        return new Scenario(name, problem);
    }

    private Problem problem() {
        return new Problem(
                hosts,
                steps,
                scenario.positive("stepMinutes", MAX_AMOUNT),
                scenario.positive("decay", 1),
                scenario.number("shortfallWeight", 0, MAX_AMOUNT),
                scenario.objects("services", MAX_SERVICES).stream()
                        .map(this::service)
                        .toList(),
                scenario.objects("jobs", MAX_JOBS).stream().map(this::job).toList(),
                List.of());
    }

    private ServiceDemand service(ScenarioFields entry) {
        String id = newId(entry);
        ScenarioFields service = entry.about("service '" + id + "'");
        service.allowOnly("id", "minGpus", "maxGpus", "maxSwap", "demand", "running");
        GpuRange range = range(service, 0);
        List<Integer> demand = service.integers("demand", MAX_STEPS, 0, MAX_AMOUNT);
        if (demand.size() != steps) {
            throw service.refusal(
                    "demand has " + demand.size() + " entries, and needs one for each of " + steps + " steps");
        }
        return new ServiceDemand(
                id,
                range.min(),
                range.max(),
                service.integer("maxSwap", 0, Integer.MAX_VALUE),
                demand,
                inherited.anyGpus(service));
    }

    private JobDemand job(ScenarioFields entry) {
        String id = newId(entry);
        ScenarioFields job = entry.about("job '" + id + "'");
        job.allowOnly("id", "type", "priority", "gpuHours", "minGpus", "maxGpus", "earliestStep", "running");
        if (job.has("type")) {
            job.text("type");
        }
        GpuRange range = range(job, 1);
        if (range.widths().length == 0) {
            throw job.refusal("minGpus " + range.min() + " to maxGpus " + range.max()
                    + " holds no power of two; widen the range, or make the two equal");
        }
        return new JobDemand(
                id,
                job.number("priority", 1, Problem.TOP_PRIORITY),
                job.positive("gpuHours", MAX_AMOUNT),
                range,
                job.has("earliestStep") ? job.integer("earliestStep", 0, MAX_AMOUNT) : 0,
                inherited.oneBlock(job));
    }

    private String newId(ScenarioFields entry) {
        String id = entry.text("id");
        String other = placeOfId.put(id, entry.subject());
        if (other != null) {
            throw entry.refusal("id '" + id + "' is already the id of " + other);
        }
        return id;
    }

    private static GpuRange range(ScenarioFields work, int least) {
        int min = work.integer("minGpus", least, MAX_AMOUNT);
        int max = work.integer("maxGpus", least, MAX_AMOUNT);
        if (max < min) {
            throw work.refusal("maxGpus " + max + " is below minGpus " + min);
        }
        return new GpuRange(min, max);
    }
}
