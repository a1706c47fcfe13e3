package dev.weft.stack.up;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.client.console.HostShape;
import dev.weft.scheduling.model.GpuRange;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DemoJobsTest {
    @ParameterizedTest
    @CsvSource({"1,1", "1,2", "1,3", "1,8", "2,1", "2,8", "3,6", "5,7", "72,8"})
    void everyJobFitsThePoolAndOneNeedsAllOfIt(int hosts, int gpusPerHost) {
        var jobs = new DemoJobs(new HostShape(hosts, gpusPerHost)).jobs();

        assertThat(jobs)
                .allSatisfy(job -> assertThat(IntStream.of(
                                new GpuRange(job.gpus().min(), job.gpus().max()).widths()))
                        .isNotEmpty()
                        .allMatch(width -> width >= 1 && width <= hosts * gpusPerHost)
                        .allMatch(width -> width <= gpusPerHost || width % gpusPerHost == 0))
                .anyMatch(
                        job -> job.name().equals(DemoJobs.WAITING) && job.gpus().min() == hosts * gpusPerHost);
    }
}
