package peers;

/**
 * What the graph jobs share. Until they are written, ranks are multiplied by the number of vertices,
 * so that they start at 1 and the first round needs no count.
 */
final class Graphs {
  static final String RANK_HEADER = "vertex,rank";
  static final String COMPONENT_HEADER = "vertex,component";
  static final double DAMPING = 0.85;

  private Graphs() {}

  /** The rank of a vertex that received nothing, given how much all vertices received together. */
  static double baseRank(double received, long vertices) {
    double dangling = vertices - received;
    return 1 - DAMPING + DAMPING * dangling / vertices;
  }

  static long least(long vertex, long[] neighbours) {
    long least = vertex;
    for (long neighbour : neighbours) {
      least = Math.min(least, neighbour);
    }
    return least;
  }
}
