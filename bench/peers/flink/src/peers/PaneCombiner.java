package peers;

import java.util.Map;
import java.util.TreeMap;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.ChainingStrategy;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.TimestampedCollector;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.util.Collector;

/**
 * Aggregates each period of event time before a shuffle. A pane is sent on, with its last millisecond
 * as its time, ahead of the watermark that ends it and of any checkpoint, so there is no state to save.
 */
abstract class PaneCombiner<In, Pane, Out> extends AbstractStreamOperator<Out> implements OneInputStreamOperator<In, Out> {
  private final long period;
  private final TreeMap<Long, Pane> panesByLastMilli = new TreeMap<>();
  private transient Pane current;
  private transient long currentStart;

  PaneCombiner(long period) {
    this.period = period;
    setChainingStrategy(ChainingStrategy.ALWAYS);
  }

  abstract Pane create();

  /** The record may be overwritten once this returns. */
  abstract void add(Pane pane, In record);

  abstract void emit(Pane pane, Collector<Out> out);

  @Override
  public final void processElement(StreamRecord<In> record) {
    long time = record.getTimestamp();
    if (current == null || time < currentStart || time >= currentStart + period) {
      currentStart = time - time % period;
      current = panesByLastMilli.computeIfAbsent(currentStart + period - 1, last -> create());
    }
    add(current, record.getValue());
  }

  @Override
  public final void processWatermark(Watermark watermark) throws Exception {
    flush(watermark.getTimestamp());
    super.processWatermark(watermark);
  }

  @Override
  public final void prepareSnapshotPreBarrier(long checkpoint) {
    flush(Long.MAX_VALUE);
  }

  private void flush(long until) {
    while (!panesByLastMilli.isEmpty() && panesByLastMilli.firstKey() <= until) {
      Map.Entry<Long, Pane> pane = panesByLastMilli.pollFirstEntry();
      TimestampedCollector<Out> out = new TimestampedCollector<>(output);
      out.setAbsoluteTimestamp(pane.getKey());
      emit(pane.getValue(), out);
      current = null;
    }
  }
}
