package peers;

import java.io.IOException;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;

/** Closes each auction that has had a bid between its start and its expiry, both included. */
final class Sales extends KeyedProcessFunction<Long, long[], long[]> {
  /** The cells of a sale, whose time is the end of the second in which its auction expires. */
  static final int AUCTION = 0, SELLER = 1, CATEGORY = 2, PRICE = 3, OPENS = 4, EXPIRES = 5;

  /**
   * A lot has a sale's cells but the first. EXPIRES is 0 until the auction comes, and
   * the time and price of each bid that comes before it are kept from EARLY on.
   */
  private static final int EARLY = 6;

  private transient ValueState<long[]> state;
  private final long[] sale = new long[EARLY];

  /** Auctions and bids share one input, which is faster than two, and differ in length. */
  static DataStream<long[]> of(DataStream<Event> events) {
    long[] bid = new long[2];
    DataStream<long[]> records =
        events.flatMap(
            (Event e, Collector<long[]> out) -> {
              if (e.kind == Event.BID) {
                bid[0] = e.bid.auction;
                bid[1] = e.bid.price;
                out.collect(bid);
              } else if (e.kind == Event.AUCTION) {
                out.collect(new long[] {e.auction.id, e.auction.seller, e.auction.category, e.auction.expires});
              }
            },
            Packed.TYPE);
    return BatchedShuffle.keyBy(records).process(new Sales(), Packed.TYPE);
  }

  @Override
  public void open(OpenContext context) {
    state = Packed.state(getRuntimeContext(), "lot");
  }

  @Override
  public void processElement(long[] record, Context context, Collector<long[]> out) throws IOException {
    long[] lot = state.value();
    long time = context.timestamp();
    if (record.length > 2) {
      long[] opened = {EARLY, record[SELLER], record[CATEGORY], 0, time, record[3]};
      for (int at = EARLY; lot != null && at < lot[0]; at += 2) {
        take(opened, lot[at], lot[at + 1]);
      }
      state.update(opened);
      context.timerService().registerEventTimeTimer(endOfSecond(opened[EXPIRES]));
    } else if (lot != null && lot[EXPIRES] != 0) {
      take(lot, time, record[1]);
    } else {
      if (lot == null) {
        context.timerService().registerEventTimeTimer(endOfSecond(time));
      }
      lot = Packed.extend(state, lot, EARLY, 2);
      lot[(int) lot[0] - 2] = time;
      lot[(int) lot[0] - 1] = record[1];
    }
  }

  /** Lets one key's timers be the same. */
  private static long endOfSecond(long time) {
    return time - time % 1000 + 999;
  }

  private static void take(long[] lot, long time, long price) {
    if (price > lot[PRICE] && lot[OPENS] <= time && time <= lot[EXPIRES]) {
      lot[PRICE] = price;
    }
  }

  @Override
  public void onTimer(long now, OnTimerContext context, Collector<long[]> out) throws IOException {
    long[] lot = state.value();
    if (lot == null || now < lot[EXPIRES]) {
      return;
    }
    // An auction that is still unknown opens after now, if at all.
    int kept = EARLY;
    long latest = now;
    for (int at = EARLY; at < lot[0]; at += 2) {
      if (lot[at] > now) {
        latest = Math.max(latest, lot[at]);
        lot[kept++] = lot[at];
        lot[kept++] = lot[at + 1];
      }
    }
    if (kept > EARLY) {
      lot[0] = kept;
      context.timerService().registerEventTimeTimer(endOfSecond(latest));
      return;
    }
    state.clear();
    if (lot[PRICE] > 0) {
      System.arraycopy(lot, 0, sale, 0, sale.length);
      sale[AUCTION] = context.getCurrentKey();
      out.collect(sale);
    }
  }
}
