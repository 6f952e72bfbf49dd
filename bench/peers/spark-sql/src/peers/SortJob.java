package peers;

import static org.apache.spark.sql.functions.col;

import java.io.IOException;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/** Partitions by range and sorts each partition: orderBy, without its pass over the input for a sample. */
final class SortJob {
  private SortJob() {}

  static void run(Frames frames, Options options) throws IOException {
    String input = options.require("--input");
    KeyRanges ranges = new KeyRanges(input, options.partitions("--partition-mib"));
    JavaRDD<InternalRow> rows =
        Rdds.read(frames.context(), input, new SortRecords(), options.partitions("--split-mib"))
            .map(record -> new GenericInternalRow(new Object[] {record, ranges.of(SortRecords.prefix(record))}));
    StructType schema = new StructType().add("record", DataTypes.BinaryType, false).add("range", DataTypes.IntegerType, false);
    frames.write(
        frames.of(rows, schema).repartitionById(ranges.count(), col("range")).sortWithinPartitions("record"),
        "",
        (row, part) -> part.write(row.getBinary(0)));
  }
}
