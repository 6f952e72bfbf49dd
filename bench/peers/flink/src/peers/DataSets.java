package peers;

import java.io.IOException;
import java.io.Serializable;
import java.util.Collections;
import org.apache.flink.api.common.io.FileInputFormat;
import org.apache.flink.api.common.io.RichOutputFormat;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.java.DataSet;
import org.apache.flink.api.java.ExecutionEnvironment;
import org.apache.flink.api.java.tuple.Tuple;
import org.apache.flink.api.java.typeutils.TupleTypeInfo;
import org.apache.flink.api.java.typeutils.ValueTypeInfo;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.fs.FileInputSplit;
import org.apache.flink.core.fs.Path;
import org.apache.flink.types.LongValue;

/** The environment, sources and sinks of jobs whose records go one by one through Flink's operators. */
@SuppressWarnings("deprecation")
final class DataSets {
  private DataSets() {}

  static ExecutionEnvironment environment() {
    ExecutionEnvironment env = ExecutionEnvironment.createLocalEnvironment(Options.CORES);
    env.getConfig().enableObjectReuse();
    return env;
  }

  /** The type of tuples of mutable longs, which Flink reads and writes without allocating. */
  static <T extends Tuple> TypeInformation<T> longs(int width) {
    return new TupleTypeInfo<>(
        Collections.nCopies(width, ValueTypeInfo.LONG_VALUE_TYPE_INFO).toArray(TypeInformation<?>[]::new));
  }

  /** T must be a tuple with a LongValue for each of the table's columns. */
  static <T extends Tuple> DataSet<T> read(ExecutionEnvironment env, Options options, Table table) {
    Filler<long[], T> filler =
        (row, tuple) -> {
          for (int i = 0; i < row.length; i++) {
            tuple.<LongValue>getField(i).setValue(row[i]);
          }
        };
    return env.createInput(new Input<>(table.file(options), table, filler), longs(table.columns.size()));
  }

  interface Filler<R, T> extends Serializable {
    void fill(R row, T record);
  }

  static final class Input<R, T> extends FileInputFormat<T> {
    private final Scan<R> scan;
    private final Filler<R, T> filler;
    private transient Scan.Cursor<R> cursor;
    private transient boolean ended;

    Input(String file, Scan<R> scan, Filler<R, T> filler) {
      super(new Path(file));
      this.scan = scan;
      this.filler = filler;
    }

    @Override
    public void open(FileInputSplit split) throws IOException {
      super.open(split);
      cursor = scan.open(stream, splitStart, splitStart + splitLength);
      ended = false;
    }

    @Override
    public boolean reachedEnd() {
      return ended;
    }

    @Override
    public T nextRecord(T reuse) throws IOException {
      R row = cursor.next();
      ended = row == null;
      if (ended) {
        return null;
      }
      filler.fill(row, reuse);
      return reuse;
    }
  }

  static final class Output<T> extends RichOutputFormat<T> {
    private final String folder;
    private final String header;
    private final RowWriter<T> writer;
    private transient PartFile part;

    Output(Options options, String header, RowWriter<T> writer) {
      folder = options.require("--output");
      this.header = header;
      this.writer = writer;
    }

    @Override
    public void configure(Configuration parameters) {}

    @Override
    public void open(int task, int tasks) throws IOException {
      part = new PartFile(folder, task, header);
    }

    @Override
    public void writeRecord(T row) throws IOException {
      writer.write(row, part);
    }

    @Override
    public void close() throws IOException {
      if (part != null) {
        part.close();
      }
    }
  }
}
