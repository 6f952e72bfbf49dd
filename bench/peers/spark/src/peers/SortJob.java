package peers;

import com.esotericsoftware.kryo.Kryo;
import com.esotericsoftware.kryo.KryoSerializable;
import com.esotericsoftware.kryo.io.Input;
import com.esotericsoftware.kryo.io.Output;
import java.io.IOException;
import java.util.Arrays;
import org.apache.spark.Partitioner;
import org.apache.spark.api.java.JavaSparkContext;
import scala.Tuple2;

/** Partitions by range, and has the shuffle sort each partition. */
final class SortJob {
  private SortJob() {}

  static void run(JavaSparkContext spark, Options options) throws IOException {
    String input = options.require("--input");
    var sorted =
        Rdds.read(spark, input, new SortRecords(), options.partitions("--split-mib"))
            .mapToPair(bytes -> new Tuple2<Row, Void>(new Row(bytes), null))
            .repartitionAndSortWithinPartitions(new ByRange(new KeyRanges(input, options.partitions("--partition-mib"))));
    Rdds.write(sorted, options, "", (pair, part) -> part.write(pair._1().bytes));
  }

  /** A record that keeps its key's prefix at hand, so that few comparisons reach its bytes. */
  public static final class Row implements Comparable<Row>, KryoSerializable {
    private long prefix;
    private byte[] bytes;

    public Row() {}

    /** Does not copy the bytes: a shuffle that does not combine serializes each row at once. */
    Row(byte[] bytes) {
      set(bytes);
    }

    private void set(byte[] record) {
      bytes = record;
      prefix = SortRecords.prefix(record);
    }

    @Override
    public int compareTo(Row other) {
      return prefix != other.prefix ? Long.compare(prefix, other.prefix) : Arrays.compareUnsigned(bytes, other.bytes);
    }

    @Override
    public void write(Kryo kryo, Output out) {
      out.writeBytes(bytes);
    }

    @Override
    public void read(Kryo kryo, Input in) {
      set(in.readBytes(SortRecords.LENGTH));
    }
  }

  private static final class ByRange extends Partitioner {
    private final KeyRanges ranges;

    ByRange(KeyRanges ranges) {
      this.ranges = ranges;
    }

    @Override
    public int numPartitions() {
      return ranges.count();
    }

    @Override
    public int getPartition(Object row) {
      return ranges.of(((Row) row).prefix);
    }
  }
}
