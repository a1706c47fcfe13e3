package dev.weft.client.picture;

import static java.util.Arrays.asList;
import static java.util.Collections.nCopies;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.client.picture.GridPicture.Host;
import dev.weft.client.picture.GridPicture.Owner;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class GridPictureTest {
    private static final List<Owner> OWNERS =
            List.of(Owner.job("1", "train"), Owner.service("2", "chat"), Owner.job("3", "not in the grid"));

    private final GridPicture small = new GridPicture(
            "Today", List.of(new Host("gpu-a", 2)), List.of(asList("1", "2"), asList("1", null)), List.of("0h", "1h"));

    @Test
    void symbolsTellOwnersApartWithoutColour() {
        assertThat(small.draw(OWNERS, false))
                .containsExactly(
                        "Today",
                        "         0h 1h",
                        "gpu-a  0 aaaaaa",
                        "       1 ###···",
                        "",
                        "a train  # chat",
                        "· free");
    }

    @Test
    void inColourARunIsOneBarWithOneSymbol() {
        assertThat(small.draw(OWNERS, true)).contains("gpu-a  0 \u001b[38;5;16;48;5;75ma     \u001b[0m");
    }

    @Test
    void gridsStandSideBySideUntilTheyAreTooWide() {
        var wide = new GridPicture("Week", small.hosts(), nCopies(60, asList("1", null)), nCopies(60, "0h"));

        assertThat(GridPicture.drawTogether(List.of(small, small), OWNERS, false)
                        .get(0))
                .matches("Today +Today");
        assertThat(GridPicture.drawTogether(List.of(small, wide), OWNERS, false))
                .containsSubsequence("Today", "Week");
    }

    @Test
    void fourThousandGpusOverAWeekFitOnePage() {
        List<Host> hosts = IntStream.range(0, 500)
                .mapToObj(host -> new Host("node-" + host, 8))
                .toList();
        List<String> row = IntStream.range(0, 4000)
                .mapToObj(gpu -> gpu < 64 ? "1" : gpu < 160 ? "job-" + gpu : null)
                .toList();

        List<String> lines =
                new GridPicture("Pool", hosts, nCopies(168, row), nCopies(168, "12:00")).draw(OWNERS, false);

        assertThat(lines).hasSizeLessThan(70).allMatch(line -> line.length() <= 100);
        assertThat(String.join("\n", lines.subList(2, 6)))
                .matches("node-0 \\+7 +a+\nnode-8 \\+7 +█+\nnode-16 \\+7 +▒+\nnode-24 \\+7 +·+");
    }

    @Test
    void ownersBeyondTheSymbolsAreCounted() {
        List<String> row = IntStream.range(0, 64).mapToObj(gpu -> "job-" + gpu).toList();

        assertThat(new GridPicture("Full", List.of(new Host("big", 64)), List.of(row), List.of("0h"))
                        .draw(List.of(), false))
                .anyMatch(line -> line.contains("+ 2 more"));
    }

    @Test
    void usersTextCannotDriveTheTerminalOrOverrunThePage() {
        String hostile = "\u001b[2J\n" + "x".repeat(200);
        var picture = new GridPicture(hostile, List.of(new Host(hostile, 1)), List.of(List.of(hostile)), List.of("0h"));

        assertThat(picture.draw(List.of(), false))
                .allMatch(line -> line.length() <= 100 && line.chars().noneMatch(Character::isISOControl));
    }

    @Test
    void aPoolWithNoHostsIsAnEmptyPicture() {
        assertThat(new GridPicture("Empty", List.of(), List.of(List.of()), List.of("0h")).draw(List.of(), false))
                .containsExactly("Empty", " 0h", "", "· free");
    }
}
