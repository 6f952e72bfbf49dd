package peers;

import static org.apache.spark.sql.functions.broadcast;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.sum;

/** TPC-H query 3, as two broadcast hash joins. */
final class QueryJob {
  private QueryJob() {}

  static void run(Frames frames) {
    var orders = frames.read(Table.ORDERS).join(broadcast(frames.read(Table.CUSTOMERS)), "customer");
    var top =
        frames.read(Table.LINE_ITEMS)
            .join(broadcast(orders), "orderkey")
            .groupBy("orderkey", "date", "priority")
            .agg(sum("revenue").as("revenue"))
            .orderBy(col("revenue").desc(), col("date"))
            .limit(ShippingPriority.LIMIT);
    frames.write(
        top,
        ShippingPriority.HEADER,
        (row, part) -> part.writeLine(ShippingPriority.row(row.getLong(0), row.getLong(3), row.getLong(1), row.getLong(2))));
  }
}
