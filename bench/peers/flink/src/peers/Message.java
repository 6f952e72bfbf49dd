package peers;

import java.io.IOException;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.types.CopyableValue;
import org.apache.flink.types.NormalizableKey;

/**
 * Eight bytes addressed to a vertex. It hashes and compares as the vertex alone, so Flink groups it
 * without going through a tuple's fields.
 */
public final class Message implements NormalizableKey<Message>, CopyableValue<Message> {
  long vertex;
  long value;

  Message set(long vertex, long value) {
    this.vertex = vertex;
    this.value = value;
    return this;
  }

  @Override
  public int hashCode() {
    return Long.hashCode(vertex);
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Message message && vertex == message.vertex;
  }

  @Override
  public int compareTo(Message other) {
    return Long.compare(vertex, other.vertex);
  }

  @Override
  public int getMaxNormalizedKeyLen() {
    return Long.BYTES;
  }

  /** The sorter has room for the whole key. */
  @Override
  public void copyNormalizedKey(MemorySegment memory, int offset, int length) {
    memory.putLongBigEndian(offset, vertex ^ Long.MIN_VALUE);
  }

  @Override
  public int getBinaryLength() {
    return 2 * Long.BYTES;
  }

  @Override
  public void write(DataOutputView out) throws IOException {
    out.writeLong(vertex);
    out.writeLong(value);
  }

  @Override
  public void read(DataInputView in) throws IOException {
    set(in.readLong(), in.readLong());
  }

  @Override
  public void copyTo(Message target) {
    target.set(vertex, value);
  }

  @Override
  public Message copy() {
    return new Message().set(vertex, value);
  }

  @Override
  public void copy(DataInputView source, DataOutputView target) throws IOException {
    target.writeLong(source.readLong());
    target.writeLong(source.readLong());
  }
}
