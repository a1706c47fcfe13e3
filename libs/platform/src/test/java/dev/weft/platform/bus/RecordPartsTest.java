package dev.weft.platform.bus;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;

class RecordPartsTest {
    /** The first cut falls inside an emoji. */
    private static final String LARGE =
            "語" + "😀".repeat(RecordParts.MAX_CHARS / 2) + "語".repeat(RecordParts.MAX_CHARS);

    private final List<ProducerRecord<String, String>> parts = RecordParts.of("topic", "host-1", LARGE);
    private final Reassembler reassembler = new Reassembler();
    private long offset;

    private ConsumerRecord<String, String> arrive(ProducerRecord<String, String> sent) {
        return new ConsumerRecord<>(
                "topic", 0, offset++, sent.key(), new String(sent.value().getBytes(UTF_8), UTF_8));
    }

    @Test
    void partsFitADefaultBrokerShareAPartitionAndSurviveCompaction() {
        assertThat(parts).hasSize(3).allSatisfy(part -> {
            assertThat(part.value().getBytes(UTF_8).length).isLessThan(1_000_000);
            assertThat(part.partition()).isEqualTo(Partitions.of("host-1"));
        });
        assertThat(parts)
                .extracting(ProducerRecord::key)
                .doesNotHaveDuplicates()
                .endsWith("host-1");
    }

    @Test
    void aMessageThatWasCutOffAndSentAgainAmongOthersArrivesOnce() {
        var other = new ProducerRecord<>("topic", "host-2", "small");

        assertThat(Stream.of(parts.get(0), parts.get(1), other, parts.get(0), parts.get(1), other, parts.get(2))
                        .flatMap(sent -> reassembler.take(arrive(sent)).stream())
                        .map(ConsumerRecord::value))
                .containsExactly("small", "small", LARGE);
    }

    @Test
    void aSuccessorResumesAtTheFirstPartOfAHalfReadMessage() {
        assertThat(parts.stream().map(this::arrive).map(record -> {
                    var unused = reassembler.take(record);
                    return reassembler.resumeOffset(record);
                }))
                .containsExactly(0L, 0L, 3L);
    }
}
