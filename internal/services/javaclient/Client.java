import java.io.*;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.*;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.clients.admin.*;
import org.apache.kafka.clients.consumer.*;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.*;
import org.apache.kafka.common.serialization.*;

/** Obeys lines of words with Kafka's own clients. All but "send" are answered with lines, and then "." or "!cause". */
public class Client {
  static final PrintStream out = new PrintStream(new BufferedOutputStream(new FileOutputStream(FileDescriptor.out), 1 << 16));
  static final Map<String, KafkaProducer<byte[], byte[]>> producers = new HashMap<>();
  static final AtomicReference<Exception> sendFailure = new AtomicReference<>();
  static String brokers;
  static Admin admin;

  public static void main(String[] args) throws Exception {
    brokers = args[0];
    admin = Admin.create(settings(new String[0], 0));
    var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = in.readLine()) != null; ) {
      String[] words = line.split(" ");
      if (words[0].equals("send")) {
        send(words);
        continue;
      }
      try {
        obey(words);
        Exception failure = sendFailure.getAndSet(null);
        out.println(failure == null ? "." : "!" + failure);
      } catch (Exception e) {
        out.println("!" + e.toString().replace('\n', ' '));
      }
      out.flush();
    }
    Runtime.getRuntime().halt(0);
  }

  static Map<String, String> pairs(String[] words, int from) {
    var pairs = new HashMap<String, String>();
    for (int i = from; i < words.length; i++) pairs.put(words[i].split("=")[0], words[i].split("=")[1]);
    return pairs;
  }

  static Map<String, Object> settings(String[] words, int from) {
    var all = new HashMap<String, Object>(pairs(words, from));
    all.put("bootstrap.servers", brokers);
    return all;
  }

  static TopicPartition partition(String[] words) {
    return new TopicPartition(words[1], Integer.parseInt(words[2]));
  }

  static void obey(String[] w) throws Exception {
    switch (w[0]) {
      case "create" -> {
        admin.createTopics(List.of(new NewTopic(w[1], Integer.parseInt(w[2]), Short.parseShort(w[3])).configs(pairs(w, 4)))).all().get();
        settle(w[1], Integer.parseInt(w[2]));
      }
      case "grow" -> {
        admin.createPartitions(Map.of(w[1], NewPartitions.increaseTo(Integer.parseInt(w[2])))).all().get();
        settle(w[1], Integer.parseInt(w[2]));
      }
      case "settle" -> settle(w[1], Integer.parseInt(w[2]));
      case "delete" -> admin.deleteTopics(List.of(w[1])).all().get();
      case "expire" -> admin.deleteRecords(Map.of(partition(w), RecordsToDelete.beforeOffset(Long.parseLong(w[3])))).all().get();
      case "move" -> {
        admin.alterPartitionReassignments(Map.of(partition(w), Optional.of(new NewPartitionReassignment(List.of(Integer.valueOf(w[3])))))).all().get();
        while (!admin.listPartitionReassignments().reassignments().get().isEmpty()) Thread.sleep(20);
      }
      case "remember" -> admin.alterConsumerGroupOffsets(w[4], Map.of(partition(w), new OffsetAndMetadata(Long.parseLong(w[3])))).all().get();
      case "offsets" -> admin.listConsumerGroupOffsets(w[1]).partitionsToOffsetAndMetadata().get().forEach((p, at) -> out.println(p.partition() + ":" + at.offset()));
      case "transactions" -> admin.listTransactions().all().get().forEach(t -> out.println(t.transactionalId() + " " + t.state()));
      case "writers" -> {
        var ids = admin.describeProducers(List.of(partition(w))).partitionResult(partition(w)).get().activeProducers().stream().map(ProducerState::producerId).toList();
        admin.listTransactions(new ListTransactionsOptions().filterProducerIds(ids)).all().get().forEach(t -> out.println(t.transactionalId()));
      }
      case "fence" -> admin.fenceProducers(List.of(w[1])).all().get();
      case "producer" -> {
        producers.put(w[1], new KafkaProducer<>(settings(w, 2), new ByteArraySerializer(), new ByteArraySerializer()));
        if (pairs(w, 2).containsKey("transactional.id")) producers.get(w[1]).initTransactions();
      }
      case "begin" -> producers.get(w[1]).beginTransaction();
      case "flush" -> producers.get(w[1]).flush();
      case "commit" -> producers.get(w[1]).commitTransaction();
      case "abort" -> {
        producers.get(w[1]).flush(); // or the records might never be in the log
        producers.get(w[1]).abortTransaction();
      }
      case "close" -> producers.remove(w[1]).close(Duration.ZERO);
      case "consume" -> consume(w[1], w[2], Client::print);
      default -> throw new IllegalArgumentException(w[0]);
    }
  }

  /** Waits until a topic has so many partitions, with all replicas in sync and leaders that answer. */
  static void settle(String topic, int count) throws Exception {
    for (int tries = 0; ; tries++, Thread.sleep(20)) {
      try {
        var partitions = admin.describeTopics(List.of(topic)).allTopicNames().get().get(topic).partitions();
        if (partitions.size() != count || partitions.stream().anyMatch(p -> p.isr().size() < p.replicas().size())) throw new IllegalStateException(partitions.toString());
        var ends = new HashMap<TopicPartition, OffsetSpec>();
        partitions.forEach(p -> ends.put(new TopicPartition(topic, p.partition()), OffsetSpec.latest()));
        admin.listOffsets(ends).all().get();
        return;
      } catch (Exception e) {
        if (tries > 5000) throw e;
      }
    }
  }

  static byte[] bytes(String word) {
    return word.equals("-") ? null : HexFormat.of().parseHex(word, 1, word.length());
  }

  static String word(byte[] bytes) {
    return bytes == null ? "-" : "x" + HexFormat.of().formatHex(bytes);
  }

  /** The words are producer, topic, partition, time, key, value and headers. */
  static void send(String[] w) {
    var record = new ProducerRecord<>(w[2], w[3].equals("-1") ? null : Integer.valueOf(w[3]), w[4].equals("0") ? null : Long.valueOf(w[4]), bytes(w[5]), bytes(w[6]));
    for (int i = 7; i < w.length; i += 2) record.headers().add(w[i], bytes(w[i + 1]));
    producers.get(w[1]).send(record, (sent, failure) -> sendFailure.compareAndSet(null, failure));
  }

  static void print(ConsumerRecord<byte[], byte[]> r) {
    out.print(r.partition() + " " + r.offset() + " " + r.timestamp() + " " + word(r.key()) + " " + word(r.value()));
    r.headers().forEach(h -> out.print(" " + h.key() + " " + word(h.value())));
    out.println();
  }

  /** Reads all that a topic shows now. */
  static void consume(String topic, String isolation, java.util.function.Consumer<ConsumerRecord<byte[], byte[]>> visit) {
    var settings = settings(new String[] {"isolation.level=" + isolation, "fetch.max.wait.ms=20", "auto.offset.reset=earliest"}, 0);
    try (var consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
      var partitions = consumer.partitionsFor(topic).stream().map(p -> new TopicPartition(topic, p.partition())).toList();
      consumer.assign(partitions);
      var ends = consumer.endOffsets(partitions);
      while (partitions.stream().anyMatch(p -> consumer.position(p) < ends.get(p))) consumer.poll(Duration.ofMillis(20)).forEach(visit);
    }
  }
}
