package peers;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Closeable;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;

/** One task's output file. Parts sort by name as their tasks do by number. */
final class PartFile implements Closeable {
  private final OutputStream out;
  private final byte[] buffer = new byte[1 << 16];
  private int filled;

  /** An empty header is left out. */
  PartFile(String folder, int task, String header) throws IOException {
    String name = String.format(Locale.ROOT, "part-%05d", task);
    out = new FileOutputStream(Files.createDirectories(Path.of(folder)).resolve(name).toFile());
    if (!header.isEmpty()) {
      writeLine(header);
    }
  }

  void writeLine(String line) throws IOException {
    write((line + '\n').getBytes(UTF_8));
  }

  /** Takes at most 64 KiB. */
  void write(byte[] bytes) throws IOException {
    if (filled + bytes.length > buffer.length) {
      out.write(buffer, 0, filled);
      filled = 0;
    }
    System.arraycopy(bytes, 0, buffer, filled, bytes.length);
    filled += bytes.length;
  }

  @Override
  public void close() throws IOException {
    try (out) {
      out.write(buffer, 0, filled);
    }
  }
}
