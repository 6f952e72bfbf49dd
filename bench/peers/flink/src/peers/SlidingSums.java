package peers;

import java.io.IOException;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;

/**
 * Counts and sums by key in sliding windows. It keeps a pane for each slide, where Flink's own
 * windows would add each record to five.
 */
final class SlidingSums extends KeyedProcessFunction<Long, long[], long[]> {
  static final long SIZE = 10_000, SLIDE = 2000;

  /** The cells of a result. A pane's has no END. */
  static final int KEY = 0, COUNT = 1, SUM = 2, END = 3;

  /** Each pane's last millisecond, count and sum. */
  private transient ValueState<long[]> state;

  private final long[] result = new long[4];

  /** Takes records that hold a key and a value in the cells given. */
  static DataStream<long[]> of(DataStream<long[]> records, int key, int value) {
    return records
        .transform("panes", Packed.TYPE, new Combine(key, value))
        .keyBy(pane -> pane[KEY], Types.LONG)
        .process(new SlidingSums(), Packed.TYPE);
  }

  @Override
  public void open(OpenContext context) {
    state = Packed.state(getRuntimeContext(), "panes");
  }

  @Override
  public void processElement(long[] pane, Context context, Collector<long[]> out) throws IOException {
    long last = context.timestamp();
    long[] panes = state.value();
    int at = panes == null ? 0 : (int) panes[0] - 3;
    while (at > 0 && panes[at] != last) {
      at -= 3;
    }
    if (at > 0) {
      panes[at + COUNT] += pane[COUNT];
      panes[at + SUM] += pane[SUM];
      return;
    }
    panes = Packed.extend(state, panes, 1, 3);
    at = (int) panes[0] - 3;
    panes[at] = last;
    panes[at + COUNT] = pane[COUNT];
    panes[at + SUM] = pane[SUM];
    context.timerService().registerEventTimeTimer(last);
  }

  /** Emits a window, and drops the pane that is in no later one. */
  @Override
  public void onTimer(long last, OnTimerContext context, Collector<long[]> out) throws IOException {
    long[] panes = state.value();
    long count = 0, sum = 0;
    boolean inNext = false;
    int kept = 1;
    for (int at = 1; at < panes[0]; at += 3) {
      if (panes[at] <= last) {
        count += panes[at + COUNT];
        sum += panes[at + SUM];
      }
      if (panes[at] > last + SLIDE - SIZE) {
        inNext |= panes[at] <= last;
        panes[kept++] = panes[at];
        panes[kept++] = panes[at + COUNT];
        panes[kept++] = panes[at + SUM];
      }
    }
    panes[0] = kept;
    if (inNext) {
      context.timerService().registerEventTimeTimer(last + SLIDE);
    } else if (kept == 1) {
      state.clear();
    }
    result[KEY] = context.getCurrentKey();
    result[COUNT] = count;
    result[SUM] = sum;
    result[END] = last + 1;
    out.collect(result);
  }

  private static final class Combine extends PaneCombiner<long[], Sums, long[]> {
    private final int key, value;

    /** The last pane's size is a good guess at the next one's. */
    private int slots = 16;

    Combine(int key, int value) {
      super(SLIDE);
      this.key = key;
      this.value = value;
    }

    @Override
    Sums create() {
      return new Sums(slots);
    }

    @Override
    void add(Sums pane, long[] record) {
      pane.add(record[key], 1, record[value]);
    }

    @Override
    void emit(Sums pane, Collector<long[]> out) {
      slots = pane.mask + 1;
      long[] entry = new long[3];
      for (int at = 0; at < pane.cells.length; at += 3) {
        if (pane.cells[at + COUNT] > 0) {
          System.arraycopy(pane.cells, at, entry, 0, 3);
          out.collect(entry);
        }
      }
    }
  }

  /** An open-addressed table of keys, counts and sums. Keys are consecutive, and so need no hash. */
  private static final class Sums {
    long[] cells;
    int mask, size;

    Sums(int slots) {
      cells = new long[3 * slots];
      mask = slots - 1;
    }

    void add(long key, long count, long sum) {
      int slot = (int) key & mask;
      while (cells[3 * slot] != key && cells[3 * slot + COUNT] > 0) {
        slot = (slot + 1) & mask;
      }
      int at = 3 * slot;
      boolean isNew = cells[at + COUNT] == 0;
      cells[at] = key;
      cells[at + COUNT] += count;
      cells[at + SUM] += sum;
      if (isNew && ++size > mask / 2) {
        grow();
      }
    }

    private void grow() {
      long[] old = cells;
      cells = new long[2 * old.length];
      mask = 2 * mask + 1;
      size = 0;
      for (int at = 0; at < old.length; at += 3) {
        if (old[at + COUNT] > 0) {
          add(old[at], old[at + COUNT], old[at + SUM]);
        }
      }
    }
  }
}
