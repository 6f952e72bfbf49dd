package peers;

import java.io.IOException;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;

/** Logistic regression: a job for each round, over blocks in the memory store. */
final class RegressionJob {
  private static final int BLOCK_ROWS = 1024;

  private RegressionJob() {}

  static void run(JavaSparkContext spark, Options options) throws IOException {
    Descent descent = Descent.of(options);
    JavaRDD<double[]> blocks =
        Rdds.read(spark, options.require("--input"), new LabelledBlocks(descent.width(), BLOCK_ROWS), Options.CORES).cache();
    double[] weights = new double[descent.width()];
    for (int round = 0; round < options.iterations(); round++) {
      double[] current = weights;
      double[] totals = blocks.map(block -> Descent.gradient(current, block, block.length)).reduce(Centroids::addTotals);
      weights = descent.step(current, totals);
    }
    try (PartFile part = new PartFile(options.require("--output"), 0, Descent.HEADER)) {
      part.writeLine(Descent.rows(weights));
    }
  }
}
