package peers;

import static org.apache.flink.api.common.operators.base.JoinOperatorBase.JoinHint.BROADCAST_HASH_SECOND;

import org.apache.flink.api.common.Plan;
import org.apache.flink.api.common.operators.Order;
import org.apache.flink.api.common.operators.base.ReduceOperatorBase.CombineHint;
import org.apache.flink.api.java.DataSet;
import org.apache.flink.api.java.ExecutionEnvironment;
import org.apache.flink.api.java.tuple.Tuple1;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.api.java.tuple.Tuple4;
import org.apache.flink.types.LongValue;

/** TPC-H query 3, as two broadcast hash joins. */
@SuppressWarnings("deprecation")
final class QueryJob {
  private QueryJob() {}

  static Plan plan(Options options) {
    ExecutionEnvironment env = DataSets.environment();
    DataSet<Tuple1<LongValue>> customers = DataSets.read(env, options, Table.CUSTOMERS);
    DataSet<Tuple4<LongValue, LongValue, LongValue, LongValue>> orders = DataSets.read(env, options, Table.ORDERS);
    DataSet<Tuple2<LongValue, LongValue>> items = DataSets.read(env, options, Table.LINE_ITEMS);
    var wanted =
        orders.join(customers, BROADCAST_HASH_SECOND).where(1).equalTo(0)
            .with((order, customer) -> order)
            .returns(orders.getType());
    items.join(wanted, BROADCAST_HASH_SECOND).where(0).equalTo(0)
        .with((item, order) -> Tuple4.of(item.f0, item.f1, order.f2, order.f3))
        .returns(orders.getType())
        .groupBy(0)
        .reduce(
            (sum, item) -> {
              sum.f1.setValue(sum.f1.getValue() + item.f1.getValue());
              return sum;
            })
        .setCombineHint(CombineHint.HASH)
        .sortPartition(1, Order.DESCENDING).sortPartition(2, Order.ASCENDING).setParallelism(1)
        .first(ShippingPriority.LIMIT).setCombinable(false)
        .output(
            new DataSets.Output<>(
                options,
                ShippingPriority.HEADER,
                (row, part) ->
                    part.writeLine(
                        ShippingPriority.row(row.f0.getValue(), row.f1.getValue(), row.f2.getValue(), row.f3.getValue()))))
        .setParallelism(1);
    return env.createProgramPlan(options.job);
  }
}
