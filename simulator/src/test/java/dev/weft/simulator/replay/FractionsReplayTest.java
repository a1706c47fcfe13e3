package dev.weft.simulator.replay;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.simulator.trace.ReadOptions;
import dev.weft.simulator.trace.TraceReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FractionsReplayTest {
    @Test
    void aUsersFractionsShareAGpuAndTheScheduleShowsThem(@TempDir Path folder) throws IOException {
        Path file = Files.writeString(folder.resolve("jobs.csv"), """
                id,submit_s,duration_s,gpus,user
                a,0,100,0.25,ann
                b,0,100,0.75,ann
                c,0,100,0.5,bob
                prepare,0,100,0,bob
                """);
        var jobs = TraceReader.read(file, ReadOptions.DEFAULT).jobs();
        var cluster = new Cluster(1, 2, 0);

        ReplaySchedule schedule = ReplayPolicy.FAST.replay(jobs, cluster, ended -> {});
        var csv = new StringBuilder();
        schedule.writeCsv(csv);

        assertThat(csv)
                .hasToString("owner,start_s,end_s,gpus,gpu_fraction\na,0,100,0,0.25\nb,0,100,0,0.75\nc,0,100,1,0.5\n");
        assertThat(ReplayScore.of(schedule).utilization()).isEqualTo(75);
        assertThat(ReplayPolicy.FIFO.replay(jobs, cluster, ended -> {}).delays().values())
                .containsExactly(0L, 0L, 100L);
    }
}
