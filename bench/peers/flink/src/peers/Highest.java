package peers;

import java.io.Serializable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.util.Collector;

/** Finds the records of each period that have its highest value: in each subtask, then among those. */
final class Highest<T> extends PaneCombiner<T, Highest.Best<T>, T> {
  interface Measure<T> extends Serializable {
    long of(T record);
  }

  static final class Best<T> {
    long value = Long.MIN_VALUE;
    final List<T> records = new ArrayList<>();

    /** Reports whether a record of this value belongs, and drops those that it beats. */
    boolean admits(long offered) {
      if (offered > value) {
        value = offered;
        records.clear();
      }
      return offered == value;
    }
  }

  private final Measure<T> measure;
  private final TypeSerializer<T> copier;

  private Highest(long period, Measure<T> measure, TypeSerializer<T> copier) {
    super(period);
    this.measure = measure;
    this.copier = copier;
  }

  static <T> DataStream<T> ofEach(DataStream<T> records, long period, Measure<T> measure) {
    TypeInformation<T> type = records.getType();
    TypeSerializer<T> copier = type.createSerializer(records.getExecutionConfig().getSerializerConfig());
    return records
        .transform("highest", type, new Highest<>(period, measure, copier))
        .windowAll(TumblingEventTimeWindows.of(Duration.ofMillis(period)))
        .apply(
            (TimeWindow window, Iterable<T> candidates, Collector<T> out) -> {
              Best<T> best = new Best<>();
              for (T candidate : candidates) {
                if (best.admits(measure.of(candidate))) {
                  best.records.add(candidate);
                }
              }
              best.records.forEach(out::collect);
            },
            type);
  }

  @Override
  Best<T> create() {
    return new Best<>();
  }

  @Override
  void add(Best<T> best, T record) {
    if (best.admits(measure.of(record))) {
      best.records.add(copier.copy(record));
    }
  }

  @Override
  void emit(Best<T> best, Collector<T> out) {
    best.records.forEach(out::collect);
  }
}
