package dev.weft.platform.web;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.access.Role;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class FairLimitTest {
    private final FairLimit limit = new FairLimit(100);

    @Test
    void eachUserLeavesHalfOfWhatIsFreeAndAViewerCountsApartFromItsNamesake() {
        assertThat(takeAll(limit, "ann", Role.VIEWER)).hasSize(50);
        assertThat(takeAll(limit, "ann", Role.USER)).hasSize(25);
        assertThat(takeAll(limit, "bob", Role.USER)).hasSize(13);
    }

    @Test
    void manyUsersTogetherGetEveryPlaceAndNoMore() {
        assertThat(IntStream.range(0, 150)
                        .filter(user -> limit.take(new Caller("u" + user, Role.USER, null))
                                .isPresent()))
                .hasSize(100);
    }

    @Test
    void aPlaceThatIsClosedCanBeTakenAgain() {
        takeAll(limit, "ann", Role.USER).forEach(FairLimit.Slot::close);

        assertThat(takeAll(limit, "ann", Role.USER)).hasSize(50);
    }

    @Test
    void aLooserLimitStillLeavesRoom() {
        var loose = new FairLimit(4000, 9);

        assertThat(takeAll(loose, "balancer", Role.CLIENT)).hasSize(3600);
        assertThat(takeAll(loose, "other", Role.CLIENT)).hasSize(360);
    }

    private static List<FairLimit.Slot> takeAll(FairLimit limit, String user, Role role) {
        return Stream.generate(() -> limit.take(new Caller(user, role, null)))
                .takeWhile(Optional::isPresent)
                .map(Optional::orElseThrow)
                .toList();
    }
}
