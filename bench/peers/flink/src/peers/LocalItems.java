package peers;

import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.api.java.tuple.Tuple3;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;

/**
 * Nexmark's q3: who sells in category 10 from Oregon, Idaho or California, and in which auction.
 * A seller's name, city and state are one string of CSV, which is less to keep and to checkpoint.
 */
final class LocalItems extends KeyedProcessFunction<Long, Tuple3<Long, String, Long>, Tuple2<String, Long>> {
  private transient ValueState<String> known;
  private transient ValueState<long[]> waiting;

  /** Both sides share one input: a person, and either an address or an auction. */
  static DataStream<Tuple2<String, Long>> of(DataStream<Event> events) {
    return events
        .flatMap(
            (Event e, Collector<Tuple3<Long, String, Long>> out) -> {
              Event.Person p = e.person;
              if (e.kind == Event.PERSON && (p.state.equals("OR") || p.state.equals("ID") || p.state.equals("CA"))) {
                out.collect(Tuple3.of(p.id, p.name + ',' + p.city + ',' + p.state, 0L));
              } else if (e.kind == Event.AUCTION && e.auction.category == EventGenerator.FIRST_CATEGORY) {
                out.collect(Tuple3.of(e.auction.seller, "", e.auction.id));
              }
            },
            Types.TUPLE(Types.LONG, Types.STRING, Types.LONG))
        .keyBy(record -> record.f0, Types.LONG)
        .process(new LocalItems());
  }

  @Override
  public void open(OpenContext context) {
    known = getRuntimeContext().getState(new ValueStateDescriptor<>("seller", Types.STRING));
    waiting = Packed.state(getRuntimeContext(), "auctions");
  }

  @Override
  public void processElement(Tuple3<Long, String, Long> record, Context context, Collector<Tuple2<String, Long>> out)
      throws Exception {
    if (!record.f1.isEmpty()) {
      known.update(record.f1);
      long[] auctions = waiting.value();
      if (auctions != null) {
        for (int at = 1; at < auctions[0]; at++) {
          out.collect(Tuple2.of(record.f1, auctions[at]));
        }
        waiting.clear();
      }
      return;
    }
    String address = known.value();
    if (address != null) {
      out.collect(Tuple2.of(address, record.f2));
    } else {
      long[] auctions = Packed.extend(waiting, waiting.value(), 1, 1);
      auctions[(int) auctions[0] - 1] = record.f2;
    }
  }
}
