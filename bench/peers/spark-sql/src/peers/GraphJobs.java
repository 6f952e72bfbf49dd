package peers;

import static org.apache.spark.sql.functions.array;
import static org.apache.spark.sql.functions.broadcast;
import static org.apache.spark.sql.functions.coalesce;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.count;
import static org.apache.spark.sql.functions.inline;
import static org.apache.spark.sql.functions.least;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.min;
import static org.apache.spark.sql.functions.struct;
import static org.apache.spark.sql.functions.sum;

import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.execution.LogicalRDD;

/**
 * The graph jobs. Edges are cached by the vertex that receives, and each round broadcasts what the
 * others send, so that no round shuffles.
 */
final class GraphJobs {
  private GraphJobs() {}

  static void pagerank(Frames frames, Options options) {
    var edges = cache(frames.read(Table.EDGES).withColumnRenamed("target", "vertex"));
    var degrees = keep(edges.groupBy(col("source").as("vertex")).agg(count("*").as("degree")));
    var sums = receive(edges, degrees, lit(1.0));
    long vertices = join(degrees, sums, "full").count();
    Column rank = rank(sums, vertices);
    for (int round = 1; round < options.iterations(); round++) {
      var previous = sums;
      sums = receive(edges, join(degrees, sums, "left"), rank);
      rank = rank(sums, vertices);
      drop(previous);
    }
    frames.write(
        join(degrees, sums, "full").select(col("vertex"), rank.divide(vertices)),
        Graphs.RANK_HEADER,
        (row, part) -> part.writeLine(row.getLong(0) + "," + row.getDouble(1)));
  }

  private static Dataset<Row> receive(Dataset<Row> edges, Dataset<Row> senders, Column rank) {
    var shares = senders.select(col("vertex").as("source"), rank.divide(col("degree")).as("share"));
    return keep(edges.join(broadcast(shares), "source").groupBy("vertex").agg(sum("share").as("received")));
  }

  private static Column rank(Dataset<Row> sums, long vertices) {
    double base = Graphs.baseRank(sums.agg(sum("received")).first().getDouble(0), vertices);
    return coalesce(col("received"), lit(0.0)).multiply(Graphs.DAMPING).plus(base);
  }

  static void components(Frames frames) {
    Column forward = struct(col("source"), col("target").as("vertex"));
    Column backward = struct(col("target").as("source"), col("source").as("vertex"));
    var edges = cache(frames.read(Table.EDGES).select(inline(array(forward, backward))));
    // The first round needs no join.
    var labels = lower(edges.groupBy("vertex").agg(min("source").as("offer")), col("vertex"));
    for (long changed = labels.where("changed").count(); changed > 0; ) {
      var previous = labels;
      var workset = labels.where("changed").select(col("vertex").as("source"), col("label"));
      var offers =
          edges.join(broadcast(workset), "source")
              .where(col("label").lt(col("vertex"))) // no vertex has a label above its own id
              .groupBy("vertex")
              .agg(min("label").as("offer"));
      labels = lower(join(labels, offers, "left"), col("label"));
      changed = labels.where("changed").count();
      drop(previous);
    }
    frames.write(labels, Graphs.COMPONENT_HEADER, (row, part) -> part.writeLine(row.getLong(0) + "," + row.getLong(1)));
  }

  private static Dataset<Row> lower(Dataset<Row> offers, Column label) {
    return keep(offers.select(col("vertex"), least(label, col("offer")).as("label"), col("offer").lt(label).as("changed")));
  }

  private static Dataset<Row> cache(Dataset<Row> edges) {
    return edges.repartition(col("vertex")).cache();
  }

  private static Dataset<Row> join(Dataset<Row> left, Dataset<Row> right, String kind) {
    return left.join(right.hint("shuffle_hash"), "vertex", kind);
  }

  /** Keeps the rows once they are computed, and cuts off their plan, which would grow with each round. */
  private static Dataset<Row> keep(Dataset<Row> rows) {
    return rows.localCheckpoint(false);
  }

  private static void drop(Dataset<Row> kept) {
    ((LogicalRDD) kept.queryExecution().logical()).rdd().unpersist(false);
  }
}
