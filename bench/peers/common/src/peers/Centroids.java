package peers;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The steps of k-means. Centroids are held by axis: {@code centroids[axis][id]}. Totals hold, for
 * each centroid in turn, the sums of its points' coordinates and then their count.
 */
final class Centroids {
  private Centroids() {}

  static double[][] read(String file) throws IOException {
    List<String[]> rows = Files.readAllLines(Path.of(file)).stream().map(row -> row.split(",")).toList();
    double[][] centroids = new double[rows.get(0).length][];
    Arrays.setAll(centroids, axis -> rows.stream().mapToDouble(row -> Double.parseDouble(row[axis])).toArray());
    return centroids;
  }

  /** Assigns a block's points to their nearest centroids, the first of equals, and totals them. */
  static double[] assign(double[][] centroids, double[] points) {
    int dimension = centroids.length;
    double[] totals = new double[centroids[0].length * (dimension + 1)];
    for (int i = 0; i < points.length; i += dimension) {
      int nearest =
          dimension == 2
              ? nearestInPlane(centroids[0], centroids[1], points[i], points[i + 1])
              : nearest(centroids, points, i);
      int at = nearest * (dimension + 1);
      for (int axis = 0; axis < dimension; axis++) {
        totals[at + axis] += points[i + axis];
      }
      totals[at + dimension]++;
    }
    return totals;
  }

  private static int nearestInPlane(double[] xs, double[] ys, double x, double y) {
    int nearest = 0;
    double least = Double.POSITIVE_INFINITY;
    for (int id = 0; id < xs.length; id++) {
      double dx = x - xs[id];
      double dy = y - ys[id];
      double distance = dx * dx + dy * dy;
      if (distance < least) {
        least = distance;
        nearest = id;
      }
    }
    return nearest;
  }

  private static int nearest(double[][] centroids, double[] points, int at) {
    int nearest = 0;
    double least = Double.POSITIVE_INFINITY;
    for (int id = 0; id < centroids[0].length; id++) {
      double distance = 0;
      for (int axis = 0; axis < centroids.length; axis++) {
        double difference = points[at + axis] - centroids[axis][id];
        distance += difference * difference;
      }
      if (distance < least) {
        least = distance;
        nearest = id;
      }
    }
    return nearest;
  }

  static double[] addTotals(double[] into, double[] totals) {
    for (int i = 0; i < into.length; i++) {
      into[i] += totals[i];
    }
    return into;
  }

  /** Returns the means of the clusters. An empty cluster stays put. */
  static double[][] move(double[][] centroids, double[] totals) {
    int dimension = centroids.length;
    double[][] moved = new double[dimension][centroids[0].length];
    for (int id = 0; id < centroids[0].length; id++) {
      int at = id * (dimension + 1);
      double count = totals[at + dimension];
      for (int axis = 0; axis < dimension; axis++) {
        moved[axis][id] = count == 0 ? centroids[axis][id] : totals[at + axis] / count;
      }
    }
    return moved;
  }

  static String header(int dimension) {
    return IntStream.rangeClosed(1, dimension).mapToObj(axis -> ",x" + axis).collect(Collectors.joining("", "id", ""));
  }

  static List<String> rows(double[][] centroids) {
    List<String> rows = new ArrayList<>();
    for (int id = 0; id < centroids[0].length; id++) {
      StringBuilder row = new StringBuilder().append(id);
      for (double[] axis : centroids) {
        row.append(',').append(axis[id]);
      }
      rows.add(row.toString());
    }
    return rows;
  }
}
