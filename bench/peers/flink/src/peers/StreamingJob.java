package peers;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedWriter;
import java.io.File;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.time.Duration;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.serialization.BulkWriter;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple3;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.file.sink.FileSink;
import org.apache.flink.core.fs.FSDataOutputStream;
import org.apache.flink.core.fs.Path;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.filesystem.bucketassigners.BasePathBucketAssigner;
import org.apache.flink.streaming.api.functions.windowing.WindowFunction;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.util.Collector;

/** Greenbuildings in event time on the DataStream API, with its windows in keyed state. */
final class StreamingJob {
  private static final Duration MAX_DELAY = Duration.ofSeconds(5);

  private StreamingJob() {}

  static StreamGraph build(Options options, Configuration cluster) {
    Configuration configuration = new Configuration(cluster);
    configuration.setString("state.backend.type", options.get("--state", "hashmap"));
    String interval = options.get("--checkpoint-interval", null);
    if (interval != null) {
      configuration.setString("execution.checkpointing.interval", interval);
      configuration.setString("execution.checkpointing.incremental", "true");
      configuration.setString(
          "execution.checkpointing.dir", new File(options.require("--checkpoint-dir")).toURI().toString());
    }
    // There are few timers, and they are faster on the heap.
    configuration.setString("state.backend.rocksdb.timer-service.factory", "HEAP");

    StreamExecutionEnvironment env = new StreamExecutionEnvironment(configuration);
    env.fromSource(
            ReadingSource.of(options.require("--input")),
            WatermarkStrategy.<Tuple3<String, Long, Double>>forBoundedOutOfOrderness(MAX_DELAY)
                .withTimestampAssigner((reading, previous) -> reading.f1),
            "readings")
        .keyBy(reading -> reading.f0, Types.STRING)
        .window(TumblingEventTimeWindows.of(Duration.ofMillis(WindowSummaries.WINDOW_MILLIS)))
        .aggregate(new Summarize(), new Format())
        .sinkTo(
            FileSink.<String>forBulkFormat(new Path(options.require("--output")), PartWriter::new)
                .withBucketAssigner(new BasePathBucketAssigner<>())
                .build());
    return env.getStreamGraph();
  }

  private static final class Summarize
      implements AggregateFunction<Tuple3<String, Long, Double>, double[], double[]> {
    @Override
    public double[] createAccumulator() {
      return new double[WindowSummaries.WIDTH];
    }

    @Override
    public double[] add(Tuple3<String, Long, Double> reading, double[] summary) {
      double value = reading.f2;
      WindowSummaries.combine(summary, 0, 1, value, value, value);
      return summary;
    }

    @Override
    public double[] merge(double[] into, double[] other) {
      WindowSummaries.combine(into, 0, other[0], other[1], other[2], other[3]);
      return into;
    }

    @Override
    public double[] getResult(double[] summary) {
      return summary;
    }
  }

  private static final class Format implements WindowFunction<double[], String, String, TimeWindow> {
    private final WindowSummaries.Formatter formatter = new WindowSummaries.Formatter();

    @Override
    public void apply(String sensor, TimeWindow window, Iterable<double[]> summary, Collector<String> out) {
      out.collect(formatter.row(sensor, window.getStart(), summary.iterator().next(), 0));
    }
  }

  /** A bulk writer, unlike a row encoder, knows when a file starts and can give it a header. */
  private static final class PartWriter implements BulkWriter<String> {
    private final Writer out;

    PartWriter(FSDataOutputStream stream) throws IOException {
      out = new BufferedWriter(new OutputStreamWriter(stream, UTF_8));
      addElement(WindowSummaries.HEADER);
    }

    @Override
    public void addElement(String row) throws IOException {
      out.append(row).append('\n');
    }

    @Override
    public void flush() throws IOException {
      out.flush();
    }

    @Override
    public void finish() throws IOException {
      flush();
    }
  }
}
