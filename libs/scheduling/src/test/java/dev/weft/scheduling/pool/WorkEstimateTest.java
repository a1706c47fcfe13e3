package dev.weft.scheduling.pool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.List;
import org.junit.jupiter.api.Test;

class WorkEstimateTest {
    @Test
    void anExactFigureIsTheNarrowestCurve() {
        WorkEstimate work = WorkEstimate.of(4, 4);

        assertThat(work.spread()).isZero();
        assertThat(List.of(work.left(1, 0.01), work.left(1, 0.99))).containsOnly(3.0);
        assertThat(List.of(work.chanceOfNeedingMore(1, 2.999), work.chanceOfNeedingMore(1, 3)))
                .containsExactly(1.0, 0.0);
    }

    @Test
    void aCurveGoesThroughItsQuantiles() {
        WorkEstimate work = WorkEstimate.of(2, 8);

        assertThat(work.left(0, 0.5)).isCloseTo(2, within(1e-9));
        assertThat(work.chanceOfNeedingMore(0, 8)).isCloseTo(0.1, within(1e-9));
    }

    @Test
    void aLongRunSoFarSaysThatMoreIsToComeOnlyWhereTheCurveIsWide() {
        assertThat(WorkEstimate.of(1, 10).left(5, 0.5)).isGreaterThan(5);
        assertThat(WorkEstimate.of(5, 6).left(5, 0.5)).isLessThan(1);
    }

    @Test
    void aJobThatHasOutlastedItsCurveIsExpectedToGoOn() {
        WorkEstimate work = WorkEstimate.of(1, 1);

        assertThat(work.chanceOfNeedingMore(10, work.left(10, 0.5))).isCloseTo(0.5, within(1e-9));
        assertThat(work.left(10, 0.5)).isGreaterThan(4);
    }
}
