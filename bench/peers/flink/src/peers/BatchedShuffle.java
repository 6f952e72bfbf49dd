package peers;

import java.util.Arrays;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamUtils;
import org.apache.flink.streaming.api.datastream.KeyedStream;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.ChainingStrategy;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/**
 * A key-by whose records cross in one array for each receiver, sent ahead of every watermark and
 * checkpoint. An array holds the receiver's number, then each record's time and cells.
 */
final class BatchedShuffle {
  private static final int BATCH_CELLS = 1 << 12, MAX_WIDTH = 7, WIDTH_BITS = 3;

  private BatchedShuffle() {}

  /** Keys by the first cell. A receiver may not keep a record. */
  static KeyedStream<long[], Long> keyBy(DataStream<long[]> records) {
    DataStream<long[]> received =
        records
            .transform("pack", Packed.TYPE, new Pack())
            .partitionCustom((Integer receiver, int count) -> receiver, batch -> (int) batch[0])
            .transform("unpack", Packed.TYPE, new Unpack());
    return DataStreamUtils.reinterpretAsKeyedStream(received, record -> record[0], Types.LONG);
  }

  /** Takes the receivers to have its own parallelism and key groups. */
  private static final class Pack extends AbstractStreamOperator<long[]> implements OneInputStreamOperator<long[], long[]> {
    private transient long[][] batches;
    private transient int[] ends, receiverOfGroup;

    Pack() {
      setChainingStrategy(ChainingStrategy.ALWAYS);
    }

    @Override
    public void open() {
      int receivers = getRuntimeContext().getTaskInfo().getNumberOfParallelSubtasks();
      int groups = getRuntimeContext().getTaskInfo().getMaxNumberOfParallelSubtasks();
      receiverOfGroup = new int[groups];
      Arrays.setAll(receiverOfGroup, group -> KeyGroupRangeAssignment.computeOperatorIndexForKeyGroup(groups, receivers, group));
      batches = new long[receivers][BATCH_CELLS];
      ends = new int[receivers];
      Arrays.fill(ends, 1);
    }

    @Override
    public void processElement(StreamRecord<long[]> element) {
      long[] record = element.getValue();
      int to = receiverOfGroup[KeyGroupRangeAssignment.computeKeyGroupForKeyHash(Long.hashCode(record[0]), receiverOfGroup.length)];
      long[] batch = batches[to];
      int end = ends[to];
      batch[end++] = element.getTimestamp() << WIDTH_BITS | record.length;
      for (long cell : record) {
        batch[end++] = cell;
      }
      ends[to] = end;
      if (end + MAX_WIDTH >= BATCH_CELLS) {
        flush();
      }
    }

    @Override
    public void processWatermark(Watermark watermark) throws Exception {
      flush();
      super.processWatermark(watermark);
    }

    @Override
    public void prepareSnapshotPreBarrier(long checkpoint) {
      flush();
    }

    private void flush() {
      for (int to = 0; to < batches.length; to++) {
        if (ends[to] > 1) {
          batches[to][0] = to;
          output.collect(new StreamRecord<>(Arrays.copyOf(batches[to], ends[to])));
          ends[to] = 1;
        }
      }
    }
  }

  private static final class Unpack extends AbstractStreamOperator<long[]> implements OneInputStreamOperator<long[], long[]> {
    private final long[][] recordOfWidth = new long[MAX_WIDTH + 1][];

    Unpack() {
      setChainingStrategy(ChainingStrategy.ALWAYS);
      Arrays.setAll(recordOfWidth, long[]::new);
    }

    @Override
    public void processElement(StreamRecord<long[]> element) {
      long[] batch = element.getValue();
      for (int at = 1; at < batch.length; ) {
        long head = batch[at++];
        long[] record = recordOfWidth[(int) head & MAX_WIDTH];
        for (int i = 0; i < record.length; i++) {
          record[i] = batch[at++];
        }
        output.collect(element.replace(record, head >> WIDTH_BITS));
      }
    }
  }
}
