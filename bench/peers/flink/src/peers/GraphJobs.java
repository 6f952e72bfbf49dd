package peers;

import static java.lang.Double.doubleToRawLongBits;
import static java.lang.Double.longBitsToDouble;

import org.apache.flink.api.common.Plan;
import org.apache.flink.api.common.aggregators.DoubleSumAggregator;
import org.apache.flink.api.common.aggregators.LongSumAggregator;
import org.apache.flink.api.common.functions.FlatJoinFunction;
import org.apache.flink.api.common.functions.IterationRuntimeContext;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFlatJoinFunction;
import org.apache.flink.api.common.operators.base.JoinOperatorBase.JoinHint;
import org.apache.flink.api.common.operators.base.ReduceOperatorBase.CombineHint;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.DataSet;
import org.apache.flink.api.java.ExecutionEnvironment;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.api.java.typeutils.ValueTypeInfo;
import org.apache.flink.types.DoubleValue;
import org.apache.flink.types.LongValue;
import org.apache.flink.util.Collector;

/** PageRank as a bulk iteration and components as a delta iteration, over cached adjacency lists. */
@SuppressWarnings("deprecation")
final class GraphJobs {
  private static final TypeInformation<LongValue> LONG = ValueTypeInfo.LONG_VALUE_TYPE_INFO;
  private static final TypeInformation<Message> MESSAGES = new ValueTypeInfo<>(Message.class);
  private static final TypeInformation<Tuple2<LongValue, LongValue>> PAIRS = DataSets.longs(2);

  /** The target of an edge that only says its source exists. */
  private static final long NOWHERE = Long.MIN_VALUE;

  private static final String SENT = "sent";
  private static final String VERTICES = "vertices";

  private GraphJobs() {}

  static Plan pagerank(Options options) {
    ExecutionEnvironment env = DataSets.environment();
    var targets =
        edges(env, options)
            .map(edge -> edge.set(edge.value, NOWHERE))
            .returns(MESSAGES)
            .distinct("*")
            .setCombineHint(CombineHint.HASH);
    var lists = adjacency(edges(env, options).union(targets));
    int supersteps = options.iterations() + 1;
    var sums =
        lists.map(list -> Tuple2.of(list.f0, new DoubleValue()))
            .returns(Types.TUPLE(LONG, ValueTypeInfo.DOUBLE_VALUE_TYPE_INFO))
            .withForwardedFields("f0")
            .iterate(supersteps)
            .registerAggregator(SENT, new DoubleSumAggregator())
            .registerAggregator(VERTICES, new LongSumAggregator());
    var next =
        sums.join(lists, JoinHint.REPARTITION_HASH_SECOND).where(0).equalTo(0)
            .with(new SendRank(supersteps))
            .groupBy("*")
            .reduce(
                (a, b) -> a.set(a.vertex, doubleToRawLongBits(longBitsToDouble(a.value) + longBitsToDouble(b.value))))
            .setCombineHint(CombineHint.HASH)
            .map(sum -> Tuple2.of(new LongValue(sum.vertex), new DoubleValue(longBitsToDouble(sum.value))))
            .returns(sums.getType());
    write(sums.closeWith(next), options, Graphs.RANK_HEADER);
    return env.createProgramPlan(options.job);
  }

  static Plan components(Options options) {
    ExecutionEnvironment env = DataSets.environment();
    var lists =
        adjacency(
            edges(env, options)
                .flatMap(
                    (Message edge, Collector<Message> out) -> {
                      out.collect(edge);
                      out.collect(edge.set(edge.value, edge.vertex));
                    })
                .returns(MESSAGES));
    // The first round needs no messages.
    var labels =
        lists.map(list -> Tuple2.of(list.f0, new LongValue(Graphs.least(list.f0.getValue(), list.f1))))
            .returns(PAIRS)
            .withForwardedFields("f0");
    var iteration = labels.iterateDelta(labels.filter(label -> !label.f0.equals(label.f1)), Integer.MAX_VALUE, 0);
    var changed =
        iteration.getWorkset()
            .join(lists, JoinHint.REPARTITION_HASH_SECOND).where(0).equalTo(0)
            .with(new SendLabel())
            .groupBy("*")
            .reduce((a, b) -> a.set(a.vertex, Math.min(a.value, b.value)))
            .setCombineHint(CombineHint.HASH)
            .map(offer -> Tuple2.of(new LongValue(offer.vertex), new LongValue(offer.value)))
            .returns(PAIRS)
            .join(iteration.getSolutionSet()).where(0).equalTo(0)
            .with(
                (Tuple2<LongValue, LongValue> offer,
                    Tuple2<LongValue, LongValue> label,
                    Collector<Tuple2<LongValue, LongValue>> out) -> {
                  if (offer.f1.getValue() < label.f1.getValue()) {
                    out.collect(offer);
                  }
                })
            .returns(PAIRS)
            .withForwardedFieldsFirst("f0");
    write(iteration.closeWith(changed, changed), options, Graphs.COMPONENT_HEADER);
    return env.createProgramPlan(options.job);
  }

  /** An edge is its target, addressed to its source. */
  private static DataSet<Message> edges(ExecutionEnvironment env, Options options) {
    return env.createInput(
        new DataSets.Input<long[], Message>(Table.EDGES.file(options), Table.EDGES, (row, edge) -> edge.set(row[0], row[1])),
        MESSAGES);
  }

  private static DataSet<Tuple2<LongValue, long[]>> adjacency(DataSet<Message> edges) {
    return edges
        .groupBy("*")
        .reduceGroup(
            (Iterable<Message> group, Collector<Tuple2<LongValue, long[]>> out) -> {
              long source = 0;
              LongList targets = new LongList();
              for (var edge : group) {
                source = edge.vertex;
                if (edge.value != NOWHERE) {
                  targets.add(edge.value);
                }
              }
              out.collect(Tuple2.of(new LongValue(source), targets.toArray()));
            })
        .returns(Types.TUPLE(LONG, TypeInformation.of(long[].class)));
  }

  private static <T> void write(DataSet<Tuple2<LongValue, T>> rows, Options options, String header) {
    rows.output(new DataSets.Output<>(options, header, (row, part) -> part.writeLine(row.f0 + "," + row.f1)));
  }

  /**
   * Turns what a vertex received into its rank, and shares that among its targets. The totals of a
   * superstep are known only in the next, so an extra superstep gives the final ranks.
   */
  private static final class SendRank
      extends RichFlatJoinFunction<Tuple2<LongValue, DoubleValue>, Tuple2<LongValue, long[]>, Message> {
    private final Message message = new Message();
    private final int supersteps;
    private transient DoubleSumAggregator sent;
    private transient LongSumAggregator counted;
    private double base = 1;
    private long vertices;
    private boolean last;

    SendRank(int supersteps) {
      this.supersteps = supersteps;
    }

    @Override
    public void open(OpenContext unused) {
      IterationRuntimeContext context = getIterationRuntimeContext();
      sent = context.getIterationAggregator(SENT);
      counted = context.getIterationAggregator(VERTICES);
      last = context.getSuperstepNumber() == supersteps;
      if (context.getSuperstepNumber() > 1) {
        vertices = context.<LongValue>getPreviousIterationAggregate(VERTICES).getValue();
        base = Graphs.baseRank(context.<DoubleValue>getPreviousIterationAggregate(SENT).getValue(), vertices);
      }
    }

    @Override
    public void join(Tuple2<LongValue, DoubleValue> sum, Tuple2<LongValue, long[]> list, Collector<Message> out) {
      double rank = base + Graphs.DAMPING * sum.f1.getValue();
      counted.aggregate(1);
      // A message to itself keeps a vertex that receives no other.
      send(list.f0.getValue(), last ? rank / vertices : 0, out);
      if (!last && list.f1.length > 0) {
        sent.aggregate(rank);
        double share = rank / list.f1.length;
        for (long target : list.f1) {
          send(target, share, out);
        }
      }
    }

    private void send(long vertex, double share, Collector<Message> out) {
      out.collect(message.set(vertex, doubleToRawLongBits(share)));
    }
  }

  /** Offers a label to the neighbours that it could lower: none has a label above its own id. */
  private static final class SendLabel
      implements FlatJoinFunction<Tuple2<LongValue, LongValue>, Tuple2<LongValue, long[]>, Message> {
    private final Message message = new Message();

    @Override
    public void join(Tuple2<LongValue, LongValue> label, Tuple2<LongValue, long[]> list, Collector<Message> out) {
      for (long neighbour : list.f1) {
        if (label.f1.getValue() < neighbour) {
          out.collect(message.set(neighbour, label.f1.getValue()));
        }
      }
    }
  }
}
