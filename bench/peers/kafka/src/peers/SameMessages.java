package peers;

import java.net.URI;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** Fails unless two topics have the same committed keys, values and times, and prints their count. */
public final class SameMessages {
  private SameMessages() {}

  private record Digest(long count, long sum) {}

  public static void main(String[] addresses) {
    Digest original = digest(URI.create(addresses[0]));
    Digest copy = digest(URI.create(addresses[1]));
    if (!original.equals(copy)) {
      System.err.println("the copy is " + copy + ", and the original " + original);
      System.exit(1);
    }
    System.out.println("messages\n" + copy.count);
  }

  private static Digest digest(URI address) {
    String topic = address.getPath().substring(1);
    Map<String, Object> settings =
        Map.of(
            "bootstrap.servers", address.getAuthority(),
            "isolation.level", "read_committed",
            "auto.offset.reset", "earliest",
            "max.poll.records", 10_000);
    try (var consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
      List<TopicPartition> partitions =
          consumer.partitionsFor(topic).stream().map(p -> new TopicPartition(topic, p.partition())).toList();
      consumer.assign(partitions);
      Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
      long count = 0;
      long sum = 0;
      while (partitions.stream().anyMatch(p -> consumer.position(p) < ends.get(p))) {
        for (var message : consumer.poll(Duration.ofMillis(100))) {
          count++;
          sum += (31L * Arrays.hashCode(message.key()) + message.timestamp()) * (Arrays.hashCode(message.value()) | 1L);
        }
      }
      return new Digest(count, sum);
    }
  }
}
