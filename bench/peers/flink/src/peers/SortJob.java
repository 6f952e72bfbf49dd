package peers;

import java.io.IOException;
import java.util.Arrays;
import org.apache.flink.api.common.Plan;
import org.apache.flink.api.common.operators.Order;
import org.apache.flink.api.java.ExecutionEnvironment;
import org.apache.flink.api.java.typeutils.ValueTypeInfo;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.types.CopyableValue;
import org.apache.flink.types.NormalizableKey;

/** Partitions by range, and sorts in the sink's own task to spare the records another channel. */
@SuppressWarnings("deprecation")
final class SortJob {
  private SortJob() {}

  static Plan plan(Options options) throws IOException {
    String input = options.require("--input");
    KeyRanges ranges = new KeyRanges(input, Options.CORES);
    ExecutionEnvironment env = DataSets.environment();
    env.createInput(
            new DataSets.Input<byte[], Row>(input, new SortRecords(), (bytes, row) -> row.bytes = bytes),
            new ValueTypeInfo<>(Row.class))
        .partitionCustom((Row row, int tasks) -> ranges.of(SortRecords.prefix(row.bytes)), "*")
        .output(new DataSets.Output<>(options, "", (row, part) -> part.write(row.bytes)))
        .sortLocalOutput("*", Order.ASCENDING);
    return env.createProgramPlan(options.job);
  }

  /** A record whose normalized key is its whole key, so that the sorter never deserializes it. */
  public static final class Row implements NormalizableKey<Row>, CopyableValue<Row> {
    private byte[] bytes = new byte[SortRecords.LENGTH];

    @Override
    public int getMaxNormalizedKeyLen() {
      return SortRecords.KEY_LENGTH;
    }

    @Override
    public void copyNormalizedKey(MemorySegment memory, int offset, int length) {
      memory.put(offset, bytes, 0, length);
    }

    @Override
    public int compareTo(Row other) {
      int order = Long.compare(SortRecords.prefix(bytes), SortRecords.prefix(other.bytes));
      return order != 0
          ? order
          : Arrays.compareUnsigned(bytes, 0, SortRecords.KEY_LENGTH, other.bytes, 0, SortRecords.KEY_LENGTH);
    }

    @Override
    public int getBinaryLength() {
      return SortRecords.LENGTH;
    }

    @Override
    public void write(DataOutputView out) throws IOException {
      out.write(bytes);
    }

    @Override
    public void read(DataInputView in) throws IOException {
      in.readFully(bytes);
    }

    @Override
    public void copyTo(Row target) {
      System.arraycopy(bytes, 0, target.bytes, 0, SortRecords.LENGTH);
    }

    @Override
    public Row copy() {
      Row copy = new Row();
      copyTo(copy);
      return copy;
    }

    @Override
    public void copy(DataInputView source, DataOutputView target) throws IOException {
      target.write(source, SortRecords.LENGTH);
    }
  }
}
