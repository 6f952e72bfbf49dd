package peers;

import java.io.IOException;
import java.io.InputStream;
import java.io.Serializable;

/** Turns a range of a file into rows. Ranges that meet yield each row once. */
interface Scan<T> extends Serializable {
  interface Cursor<T> {
    /** Returns the next row, which the following call overwrites, or null at the end. */
    T next() throws IOException;
  }

  /** The stream must stand at {@code from}, and is the caller's to close. */
  Cursor<T> open(InputStream stream, long from, long to) throws IOException;
}
