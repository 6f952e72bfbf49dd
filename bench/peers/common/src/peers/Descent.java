package peers;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The steps of logistic regression. A row is its label and then its features, so that it lines up
 * with the weights, whose first is the intercept. Totals hold the gradient and then the row count.
 */
record Descent(int width, double rate, double lambda) implements Serializable {
  static final String HEADER = "feature,weight";

  static Descent of(Options options) throws IOException {
    try (BufferedReader lines = Files.newBufferedReader(Path.of(options.require("--input")))) {
      return new Descent(
          lines.readLine().split(",").length,
          Double.parseDouble(options.get("--rate", "0.1")),
          Double.parseDouble(options.get("--lambda", "0")));
    }
  }

  /**
   * Totals the rows in the first {@code length} values. Four rows at a time share the loads of
   * the weights and totals, overlap their sums, and are still in the first cache for the second pass.
   */
  static double[] gradient(double[] weights, double[] rows, int length) {
    int width = weights.length;
    double[] totals = new double[width + 1];
    int at = 0;
    for (; at + 4 * width <= length; at += 4 * width) {
      addFourRows(weights, rows, at, totals);
    }
    for (; at < length; at += width) {
      addRow(weights, rows, at, totals);
    }
    totals[width] = length / width;
    return totals;
  }

  private static void addFourRows(double[] weights, double[] rows, int a, double[] totals) {
    int width = weights.length;
    int b = a + width;
    int c = b + width;
    int d = c + width;
    double za = weights[0];
    double zb = za;
    double zc = za;
    double zd = za;
    for (int j = 1; j < width; j++) {
      double weight = weights[j];
      za += weight * rows[a + j];
      zb += weight * rows[b + j];
      zc += weight * rows[c + j];
      zd += weight * rows[d + j];
    }
    double ea = logistic(za) - rows[a];
    double eb = logistic(zb) - rows[b];
    double ec = logistic(zc) - rows[c];
    double ed = logistic(zd) - rows[d];
    totals[0] += ea + eb + (ec + ed);
    for (int j = 1; j < width; j++) {
      totals[j] += ea * rows[a + j] + eb * rows[b + j] + (ec * rows[c + j] + ed * rows[d + j]);
    }
  }

  private static void addRow(double[] weights, double[] rows, int at, double[] totals) {
    double z = weights[0];
    for (int j = 1; j < weights.length; j++) {
      z += weights[j] * rows[at + j];
    }
    double error = logistic(z) - rows[at];
    totals[0] += error;
    for (int j = 1; j < weights.length; j++) {
      totals[j] += error * rows[at + j];
    }
  }

  private static double logistic(double z) {
    return 1 / (1 + Math.exp(-z));
  }

  double[] step(double[] weights, double[] totals) {
    double[] next = new double[width];
    for (int j = 0; j < width; j++) {
      double penalty = j == 0 ? 0 : lambda * weights[j];
      next[j] = weights[j] - rate * (totals[j] / totals[width] + penalty);
    }
    return next;
  }

  static String rows(double[] weights) {
    return IntStream.range(0, weights.length).mapToObj(j -> j + "," + weights[j]).collect(Collectors.joining("\n"));
  }
}
