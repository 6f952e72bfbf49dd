package peers;

import java.io.IOException;
import java.io.Serializable;

/** Gives a job's rows their form in the output. */
interface RowWriter<T> extends Serializable {
  void write(T row, PartFile part) throws IOException;
}
