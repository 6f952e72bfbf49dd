package peers;

import java.io.IOException;
import java.io.Serializable;
import java.util.Comparator;
import java.util.List;
import org.apache.commons.collections4.IteratorUtils;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import scala.Tuple2;
import scala.collection.mutable.LongMap;

/** TPC-H query 3, as two broadcast joins. */
final class QueryJob {
  private QueryJob() {}

  static void run(JavaSparkContext spark, Options options) throws IOException {
    var customers = broadcast(spark, read(spark, options, Table.CUSTOMERS));
    var orders = broadcast(spark, join(read(spark, options, Table.ORDERS), 1, customers, (order, customer) -> order));
    List<long[]> top =
        join(read(spark, options, Table.LINE_ITEMS), 0, orders, (item, order) -> new long[] {item[0], item[1], order[2], order[3]})
            .mapToPair(row -> new Tuple2<>(row[0], row))
            .reduceByKey(
                (sum, row) -> {
                  sum[1] += row[1];
                  return sum;
                })
            .values()
            .takeOrdered(
                ShippingPriority.LIMIT,
                (Comparator<long[]> & Serializable) (a, b) -> a[1] != b[1] ? Long.compare(b[1], a[1]) : Long.compare(a[2], b[2]));
    try (PartFile part = new PartFile(options.require("--output"), 0, ShippingPriority.HEADER)) {
      for (long[] row : top) {
        part.writeLine(ShippingPriority.row(row[0], row[1], row[2], row[3]));
      }
    }
  }

  private static JavaRDD<long[]> read(JavaSparkContext spark, Options options, Table table) {
    return Rdds.read(spark, table.file(options), table, Options.CORES);
  }

  private static Broadcast<long[][]> broadcast(JavaSparkContext spark, JavaRDD<long[]> rows) {
    return spark.broadcast(rows.map(long[]::clone).collect().toArray(long[][]::new));
  }

  private interface Joiner extends Serializable {
    long[] join(long[] row, long[] match);
  }

  /** Joins a column of {@code rows} with the first column of {@code small}, which is unique. */
  private static JavaRDD<long[]> join(JavaRDD<long[]> rows, int column, Broadcast<long[][]> small, Joiner joiner) {
    return rows.mapPartitions(
        partition -> {
          LongMap<long[]> index = new LongMap<>(2 * small.value().length + 1);
          for (long[] row : small.value()) {
            index.update(row[0], row);
          }
          return IteratorUtils.transformedIterator(
              IteratorUtils.filteredIterator(partition, row -> index.contains(row[column])),
              row -> joiner.join(row, index.getOrNull(row[column])));
        });
  }
}
