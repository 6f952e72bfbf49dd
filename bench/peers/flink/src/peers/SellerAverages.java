package peers;

import java.io.IOException;
import java.util.Arrays;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple3;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;

/** Nexmark's q6: at each sale, its auction, its seller and the mean price of the seller's last ten. */
final class SellerAverages extends KeyedProcessFunction<Long, long[], Tuple3<Long, Long, Double>> {
  private static final int RECENT = 10;

  /** The time, auction and price of each sale that the watermark has not reached, in that order. */
  private transient ValueState<long[]> pendingState;

  /** The last prices, oldest first. Most sellers have few, and every checkpoint writes them all. */
  private transient ValueState<long[]> recentState;

  private final Tuple3<Long, Long, Double> row = new Tuple3<>();

  static DataStream<Tuple3<Long, Long, Double>> of(DataStream<long[]> sales) {
    return sales.keyBy(sale -> sale[Sales.SELLER], Types.LONG).process(new SellerAverages());
  }

  @Override
  public void open(OpenContext context) {
    pendingState = Packed.state(getRuntimeContext(), "pending");
    recentState = Packed.state(getRuntimeContext(), "recent");
  }

  @Override
  public void processElement(long[] sale, Context context, Collector<Tuple3<Long, Long, Double>> out)
      throws IOException {
    long time = sale[Sales.EXPIRES], auction = sale[Sales.AUCTION];
    long[] pending = Packed.extend(pendingState, pendingState.value(), 1, 3);
    int end = (int) pending[0] - 3, at = end;
    while (at > 1 && (pending[at - 3] > time || pending[at - 3] == time && pending[at - 2] > auction)) {
      at -= 3;
    }
    System.arraycopy(pending, at, pending, at + 3, end - at);
    pending[at] = time;
    pending[at + 1] = auction;
    pending[at + 2] = sale[Sales.PRICE];
    context.timerService().registerEventTimeTimer(context.timestamp());
  }

  @Override
  public void onTimer(long now, OnTimerContext context, Collector<Tuple3<Long, Long, Double>> out)
      throws IOException {
    long[] pending = pendingState.value();
    if (pending == null || pending[1] > now) {
      return;
    }
    long[] recent = recentState.value();
    int at = 1;
    for (; at < pending[0] && pending[at] <= now; at += 3) {
      if (recent == null || recent.length < RECENT) {
        recent = recent == null ? new long[1] : Arrays.copyOf(recent, recent.length + 1);
        recentState.update(recent);
      } else {
        System.arraycopy(recent, 1, recent, 0, RECENT - 1);
      }
      recent[recent.length - 1] = pending[at + 2];
      long sum = 0;
      for (long price : recent) {
        sum += price;
      }
      row.setFields(pending[at + 1], context.getCurrentKey(), (double) sum / recent.length);
      out.collect(row);
    }
    if (at == pending[0]) {
      pendingState.clear();
    } else {
      System.arraycopy(pending, at, pending, 1, (int) pending[0] - at);
      pending[0] -= at - 1;
    }
  }
}
