package peers;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Iterator;
import java.util.stream.IntStream;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaRDDLike;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.util.TaskCompletionListener;

/** Sources and sinks that go straight to the files, which is faster than through Hadoop's formats. */
final class Rdds {
  private Rdds() {}

  /** A row is valid until its iterator is next asked for another. */
  static <T> JavaRDD<T> read(JavaSparkContext spark, String file, Scan<T> scan, int splits) {
    long length = new File(file).length();
    return spark
        .parallelize(IntStream.range(0, splits).boxed().toList(), splits)
        .mapPartitions(
            numbers -> {
              int split = numbers.next();
              long from = length * split / splits;
              FileInputStream stream = new FileInputStream(file);
              TaskContext.get().addTaskCompletionListener((TaskCompletionListener) task -> close(stream));
              stream.getChannel().position(from);
              return iterator(scan.open(stream, from, length * (split + 1) / splits));
            });
  }

  static <T> void write(JavaRDDLike<T, ?> rows, Options options, String header, RowWriter<T> writer) {
    String folder = options.require("--output");
    rows.foreachPartition(
        partition -> {
          try (PartFile part = new PartFile(folder, TaskContext.getPartitionId(), header)) {
            while (partition.hasNext()) {
              writer.write(partition.next(), part);
            }
          }
        });
  }

  private static void close(FileInputStream stream) {
    try {
      stream.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static <T> Iterator<T> iterator(Scan.Cursor<T> cursor) {
    return new Iterator<>() {
      private T ahead;

      @Override
      public boolean hasNext() {
        try {
          return ahead != null || (ahead = cursor.next()) != null;
        } catch (IOException e) {
          throw new UncheckedIOException(e);
        }
      }

      @Override
      public T next() {
        hasNext();
        T row = ahead;
        ahead = null;
        return row;
      }
    };
  }
}
