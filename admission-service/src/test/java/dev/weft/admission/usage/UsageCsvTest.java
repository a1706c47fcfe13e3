package dev.weft.admission.usage;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.sharing.UsageReport;
import java.util.List;
import org.junit.jupiter.api.Test;

class UsageCsvTest {
    @Test
    void aNameIsNeverAFormulaOrASecondCell() {
        var row = new UsageReport.Row(null, "@pool", "a,\"b\"", "=1+1", "spot", 1, 2, 3.0, 4.0, null, 0.0);

        assertThat(UsageRoutes.csv(new UsageReport(1, 2, 3, 4, null, 0, List.of(row), null)))
                .endsWith("\r\n,'@pool,\"a,\"\"b\"\"\",'=1+1,spot,1.000000,2.000000,3.000000,4.000000,,0.000000\r\n");
    }
}
