package peers;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple3;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.functions.windowing.WindowFunction;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.util.Collector;

/**
 * Nexmark's q8: the persons who open an auction in the tumbling window in which they register. What
 * is known of one is the id, the name or "" if they have not registered, and whether they sell.
 */
final class NewSellers
    extends PaneCombiner<Event, Map<Long, Tuple3<Long, String, Boolean>>, Tuple3<Long, String, Boolean>> {
  private NewSellers(long size) {
    super(size);
  }

  /** Gives each one's id and name, and the window's start. */
  static DataStream<Tuple3<Long, String, Long>> of(DataStream<Event> events, long size) {
    return events
        .transform("deeds", Types.TUPLE(Types.LONG, Types.STRING, Types.BOOLEAN), new NewSellers(size))
        .keyBy(deeds -> deeds.f0, Types.LONG)
        .window(TumblingEventTimeWindows.of(Duration.ofMillis(size)))
        .reduce((a, b) -> Tuple3.of(a.f0, a.f1.isEmpty() ? b.f1 : a.f1, a.f2 || b.f2), new Select());
  }

  @Override
  Map<Long, Tuple3<Long, String, Boolean>> create() {
    return new HashMap<>(1 << 12);
  }

  @Override
  void add(Map<Long, Tuple3<Long, String, Boolean>> pane, Event e) {
    if (e.kind == Event.PERSON) {
      deedsOf(pane, e.person.id).f1 = e.person.name;
    } else if (e.kind == Event.AUCTION) {
      deedsOf(pane, e.auction.seller).f2 = true;
    }
  }

  private static Tuple3<Long, String, Boolean> deedsOf(Map<Long, Tuple3<Long, String, Boolean>> pane, long person) {
    return pane.computeIfAbsent(person, id -> Tuple3.of(id, "", false));
  }

  @Override
  void emit(Map<Long, Tuple3<Long, String, Boolean>> pane, Collector<Tuple3<Long, String, Boolean>> out) {
    pane.values().forEach(out::collect);
  }

  private static final class Select
      implements WindowFunction<Tuple3<Long, String, Boolean>, Tuple3<Long, String, Long>, Long, TimeWindow> {
    @Override
    public void apply(
        Long id, TimeWindow window, Iterable<Tuple3<Long, String, Boolean>> all, Collector<Tuple3<Long, String, Long>> out) {
      Tuple3<Long, String, Boolean> deeds = all.iterator().next();
      if (deeds.f2 && !deeds.f1.isEmpty()) {
        out.collect(Tuple3.of(id, deeds.f1, window.getStart()));
      }
    }
  }
}
