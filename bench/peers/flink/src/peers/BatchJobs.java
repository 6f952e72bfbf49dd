package peers;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.List;
import org.apache.flink.api.common.Plan;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.io.DelimitedInputFormat;
import org.apache.flink.api.common.io.FileOutputFormat;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.DataSet;
import org.apache.flink.api.java.ExecutionEnvironment;
import org.apache.flink.api.java.operators.IterativeDataSet;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.core.fs.FileInputSplit;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.Path;
import org.apache.flink.util.Collector;
import org.apache.flink.util.function.SerializableSupplier;

/** The jobs that fold their input, on the DataSet API: it alone has bulk iteration over cached input. */
@SuppressWarnings("deprecation")
final class BatchJobs {
  private static final TypeInformation<byte[]> BYTES = TypeInformation.of(byte[].class);
  private static final TypeInformation<double[]> DOUBLES = TypeInformation.of(double[].class);
  private static final String CENTROIDS = "centroids";

  private BatchJobs() {}

  static Plan aggregate(Options options) {
    String job = options.job;
    ExecutionEnvironment env = DataSets.environment();
    env.createInput(new FoldingFormat<>(options, () -> Aggregation.of(job)), Types.OBJECT_ARRAY(BYTES))
        .flatMap(
            (byte[][] packs, Collector<Tuple2<Integer, byte[]>> out) -> {
              for (int reducer = 0; reducer < packs.length; reducer++) {
                out.collect(Tuple2.of(reducer, packs[reducer]));
              }
            })
        .returns(Types.TUPLE(Types.INT, BYTES))
        .partitionCustom((Integer reducer, int reducers) -> reducer, 0)
        .mapPartition(
            (Iterable<Tuple2<Integer, byte[]>> packs, Collector<String> out) -> {
              Aggregation merged = Aggregation.of(job);
              packs.forEach(pack -> merged.merge(pack.f1));
              // The sink is a task of its own, so rows travel to it many at a time.
              StringBuilder text = new StringBuilder();
              for (var rows = merged.rows(); rows.hasNext(); ) {
                text.append(rows.next()).append('\n');
                if (text.length() > 1 << 15 || !rows.hasNext()) {
                  out.collect(text.toString());
                  text.setLength(0);
                }
              }
            })
        .returns(Types.STRING)
        .output(new PartFormat(options, Aggregation.of(job).header()));
    return env.createProgramPlan(job);
  }

  static Plan kmeans(Options options) throws IOException {
    double[][] initial = Centroids.read(options.require("--centroids"));
    int dimension = initial.length;
    ExecutionEnvironment env = DataSets.environment();
    IterativeDataSet<double[][]> centroids =
        env.fromCollection(List.<double[][]>of(initial), Types.OBJECT_ARRAY(DOUBLES)).iterate(options.iterations());
    DataSet<double[][]> moved =
        env.createInput(new FoldingFormat<>(options, () -> new PointBlocks(dimension)), DOUBLES)
            .map(new Assign())
            .withBroadcastSet(centroids, CENTROIDS)
            .reduce(Centroids::addTotals)
            .map(new Move())
            .withBroadcastSet(centroids, CENTROIDS);
    centroids
        .closeWith(moved)
        .map(result -> String.join("\n", Centroids.rows(result)) + '\n')
        .output(new PartFormat(options, Centroids.header(dimension)));
    return env.createProgramPlan(options.job);
  }

  /** A step of a round, which sees that round's centroids. */
  private abstract static class Step<T> extends RichMapFunction<double[], T> {
    transient double[][] centroids;

    @Override
    public void open(OpenContext context) {
      centroids = getRuntimeContext().<double[][]>getBroadcastVariable(CENTROIDS).get(0);
    }
  }

  private static final class Assign extends Step<double[]> {
    @Override
    public double[] map(double[] points) {
      return Centroids.assign(centroids, points);
    }
  }

  private static final class Move extends Step<double[][]> {
    @Override
    public double[][] map(double[] totals) {
      return Centroids.move(centroids, totals);
    }
  }

  /** Folds the lines of each input split as bytes: no line becomes a record. */
  private static final class FoldingFormat<T> extends DelimitedInputFormat<T> {
    private final SerializableSupplier<LineFolder<T>> newFolder;
    private transient LineFolder<T> folder;

    FoldingFormat(Options options, SerializableSupplier<LineFolder<T>> newFolder) {
      super(new Path(options.require("--input")), null);
      setNumLineSamples(0);
      this.newFolder = newFolder;
    }

    @Override
    public void open(FileInputSplit split) throws IOException {
      super.open(split);
      folder = newFolder.get();
    }

    @Override
    public T nextRecord(T reuse) throws IOException {
      while (!folder.isFull() && !reachedEnd()) {
        super.nextRecord(reuse);
      }
      return folder.take();
    }

    @Override
    public T readRecord(T reuse, byte[] bytes, int offset, int length) {
      folder.add(bytes, offset, offset + length);
      return reuse;
    }
  }

  /** Writes a header and then each record's text to a part file. */
  private static final class PartFormat extends FileOutputFormat<String> {
    private final String header;

    PartFormat(Options options, String header) {
      super(new Path(options.require("--output")));
      setWriteMode(FileSystem.WriteMode.NO_OVERWRITE);
      setOutputDirectoryMode(OutputDirectoryMode.ALWAYS);
      this.header = header;
    }

    @Override
    protected String getDirectoryFileName(int task) {
      return "part-" + task;
    }

    @Override
    public void open(int task, int tasks) throws IOException {
      super.open(task, tasks);
      writeRecord(header + '\n');
    }

    @Override
    public void writeRecord(String text) throws IOException {
      stream.write(text.getBytes(UTF_8));
    }
  }
}
