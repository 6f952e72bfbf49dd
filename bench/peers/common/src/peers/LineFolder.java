package peers;

/** Folds lines, still in the engine's read buffer, into a few large records. */
interface LineFolder<T> {
  /** Takes in the line at [from, to), which lacks its line end. */
  void add(byte[] bytes, int from, int to);

  /** Whether {@link #take} must be called before the next line. */
  default boolean isFull() {
    return false;
  }

  T take();
}
