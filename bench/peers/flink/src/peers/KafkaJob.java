package peers;

import java.io.File;
import java.net.URI;
import java.util.UUID;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.base.DeliveryGuarantee;
import org.apache.flink.connector.kafka.sink.KafkaSink;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.enumerator.initializer.OffsetsInitializer;
import org.apache.flink.connector.kafka.source.reader.deserializer.KafkaRecordDeserializationSchema;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.util.Collector;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Copies a topic's keys, values and times to another, exactly once, in one chain. */
final class KafkaJob {
  private KafkaJob() {}

  static StreamGraph build(Options options, Configuration cluster) {
    Configuration configuration = new Configuration(cluster);
    configuration.setString("execution.checkpointing.interval", options.require("--checkpoint-interval"));
    configuration.setString("execution.checkpointing.dir", new File(options.require("--checkpoint-dir")).toURI().toString());
    URI input = URI.create(options.require("--input"));
    String output = URI.create(options.require("--output")).getPath().substring(1);

    KafkaSource<Tuple2<byte[], byte[]>> source =
        KafkaSource.<Tuple2<byte[], byte[]>>builder()
            .setBootstrapServers(input.getAuthority())
            .setTopics(input.getPath().substring(1))
            .setBounded(OffsetsInitializer.latest())
            .setDeserializer(new KeyAndValue())
            .setProperty("isolation.level", "read_committed")
            .setProperty("max.poll.records", "4000")
            .setProperty("receive.buffer.bytes", "-1")
            .setProperty("register.consumer.metrics", "false")
            .build();
    KafkaSink<Tuple2<byte[], byte[]>> sink =
        KafkaSink.<Tuple2<byte[], byte[]>>builder()
            .setBootstrapServers(input.getAuthority())
            .setRecordSerializer((record, context, time) -> new ProducerRecord<>(output, null, time, record.f0, record.f1))
            .setDeliveryGuarantee(DeliveryGuarantee.EXACTLY_ONCE)
            .setTransactionalIdPrefix("flink-" + UUID.randomUUID())
            .setProperty("transaction.timeout.ms", "900000")
            .setProperty("batch.size", "524288")
            .setProperty("max.request.size", "4194304")
            .setProperty("linger.ms", "100")
            .setProperty("send.buffer.bytes", "-1")
            .setProperty("retry.backoff.ms", "5")
            .setProperty("register.producer.metrics", "false")
            .build();
    StreamExecutionEnvironment env = new StreamExecutionEnvironment(configuration);
    env.fromSource(source, WatermarkStrategy.noWatermarks(), "input").sinkTo(sink);
    return env.getStreamGraph();
  }

  private static final class KeyAndValue implements KafkaRecordDeserializationSchema<Tuple2<byte[], byte[]>> {
    @Override
    public void deserialize(ConsumerRecord<byte[], byte[]> record, Collector<Tuple2<byte[], byte[]>> out) {
      out.collect(Tuple2.of(record.key(), record.value()));
    }

    @Override
    public TypeInformation<Tuple2<byte[], byte[]>> getProducedType() {
      return Types.TUPLE(PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO, PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO);
    }
  }
}
