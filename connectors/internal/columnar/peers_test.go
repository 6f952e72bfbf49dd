//go:build services

package columnar_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sluice-engine/sluice/connectors/arrow"
	"github.com/sluice-engine/sluice/connectors/parquet"
	"github.com/sluice-engine/sluice/connectors/row"
	"github.com/sluice-engine/sluice/internal/services"
)

const sparkJar = "org.apache.spark:spark-sql_2.13:4.1.4"

var pythonPackages = []string{"pyarrow==27.0.0", "duckdb==2.0.1"}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func run(t *testing.T, variables []string, args ...string) error {
	command := exec.CommandContext(t.Context(), args[0], args[1:]...)
	command.Env = append(os.Environ(), variables...)
	if printed, err := command.CombinedOutput(); err != nil {
		printed = regexp.MustCompile(`\n\s+at .*`).ReplaceAll(printed, nil) // Java's stacks
		return fmt.Errorf("%s: %w\n%s", args[0], err, printed[max(0, len(printed)-6000):])
	}
	return nil
}

func python(t *testing.T, args ...string) error {
	folder := must(filepath.Abs("../../../.tools/python-" + strings.Join(pythonPackages, "-")))
	if _, err := os.Stat(folder + ".complete"); err != nil {
		install := []string{"python3", "-m", "pip", "install", "--quiet", "--upgrade", "--only-binary", ":all:", "--target", folder}
		if err := run(t, nil, append(install, pythonPackages...)...); err != nil {
			return err
		} else if err := os.WriteFile(folder+".complete", nil, 0o600); err != nil {
			return err
		}
	}
	return run(t, []string{"PYTHONPATH=" + folder}, append([]string{"python3", "testdata/peers.py"}, args...)...)
}

func spark(t *testing.T, folder string, files ...string) error {
	classPath, err := services.ClassPath(t.Context(), sparkJar)
	if err != nil {
		return err
	}
	command := []string{
		"java", "-cp", classPath, "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-Djava.net.preferIPv4Stack=true",
		"-Dspark.local.dir=" + t.TempDir(), "-Dspark.sql.warehouse.dir=" + t.TempDir(),
	}
	for _, opened := range []string{"java.lang", "java.lang.invoke", "java.nio", "sun.nio.ch", "sun.util.calendar"} {
		command = append(command, "--add-opens=java.base/"+opened+"=ALL-UNNAMED")
	}
	return run(t, []string{"SPARK_LOCAL_IP=127.0.0.1", "SPARK_LOCAL_HOSTNAME=127.0.0.1"}, append(append(command, "testdata/SparkPeer.java", folder), files...)...)
}

// spell gives a value the form in which the other engines report theirs.
func spell(v row.Value) any {
	parts := []any{}
	switch v.Kind() {
	case row.KindNull:
		return nil
	case row.KindFloat:
		if !math.IsNaN(v.Float()) {
			return fmt.Sprintf("f%x", math.Float64bits(v.Float()))
		}
	case row.KindText:
		if wait, err := time.ParseDuration(v.Text()); err == nil {
			return fmt.Sprint(int64(wait))
		}
	case row.KindBytes:
		return fmt.Sprintf("x%x", v.Bytes())
	case row.KindTime:
		return fmt.Sprintf("%d.%09d", v.Time().Unix(), v.Time().Nanosecond())
	case row.KindList:
		for _, item := range v.List() {
			parts = append(parts, spell(item))
		}
		return parts
	case row.KindNested:
		for i, field := range v.Nested().Values() {
			parts = append(parts, []any{v.Nested().Columns().Name(i), spell(field)})
		}
		return parts
	}
	return v.String()
}

func formatOf(path string) string { return filepath.Ext(path)[1:] }

// agree fails unless we read in a file what another engine has read in that file, or in a copy.
func agree(t *testing.T, path, report string) {
	var theirs [][]any
	if err := json.Unmarshal(must(os.ReadFile(report)), &theirs); err != nil {
		t.Fatal(err)
	}
	ours := read(t, of[row.Row](formatOf(path)), string(must(os.ReadFile(path))))
	if len(ours) != len(theirs) || len(ours) == 0 != strings.Contains(path, "empty") {
		t.Fatalf("we read %d rows, and they %d", len(ours), len(theirs))
	}
	for i, r := range ours {
		if cells := spell(row.Nested(r)).([]any); !reflect.DeepEqual(cells, theirs[i]) {
			same(t, cells, theirs[i])
		}
	}
}

func TestOtherEnginesAgree(t *testing.T) {
	folder, records := t.TempDir(), portables(1, 300)
	save := func(name, content string) string {
		path := filepath.Join(folder, name)
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	ours := []string{save("ours-empty.parquet", write(t, parquet.Of[portable]()))}
	for _, compression := range []string{"zstd", "snappy", "gzip", "none"} {
		file := write(t, parquet.Of[portable](parquet.Compress(compression), parquet.RowGroupSize(50<<10)), records...)
		same(t, read(t, parquet.Of[portable](), file), records)
		ours = append(ours, save("ours-"+compression+".parquet", file))
	}
	untyped := read(t, parquet.Rows(parquet.Columns("id", "flag", "huge", "double", "note", "bytes", "at", "exact", "grid", "points")), string(must(os.ReadFile(ours[1]))))
	ours = append(ours, save("ours-untyped.parquet", write(t, parquet.Rows(), untyped...)))
	save("ours-empty.arrow", write(t, arrow.Of[portable]()))
	save("ours-plain.arrow", write(t, arrow.Of[portable](), records...))
	save("ours-zstd.arrow", write(t, arrow.Of[portable](arrow.Compress("zstd")), records...))
	save("ours-lz4.arrows", write(t, arrow.Of[portable](arrow.Compress("lz4"), arrow.Stream()), records...))

	var peers errgroup.Group
	peers.Go(func() error { return spark(t, folder, ours...) })
	peers.Go(func() error { return python(t, "write", folder) })
	if err := peers.Wait(); err != nil {
		t.Fatal(err)
	}

	says(t, tryRead(arrow.Rows(), string(must(os.ReadFile(folder+"/views")))).Failure, `column "c0" is a string or binary view`)

	// Each file is read by its writer, and ours by all. Some are first copied through batches.
	originals := map[string]string{}
	var tasks []string
	expect := func(original, path string, readers ...string) {
		for _, reader := range readers {
			if originals[path+"."+reader+".json"] = original; reader != "spark" {
				tasks = append(tasks, reader+":"+path)
			}
		}
	}
	for _, path := range append(must(filepath.Glob(folder+"/*.parquet")), must(filepath.Glob(folder+"/*.arrow*"))...) {
		switch writer, _, _ := strings.Cut(filepath.Base(path), "-"); {
		case writer != "ours":
			expect(path, path, writer)
		case formatOf(path) == "parquet":
			expect(path, path, "spark", "pyarrow", "duckdb")
		default:
			expect(path, path, "pyarrow")
		}
	}
	for _, name := range []string{"pyarrow-v2.parquet", "pyarrow-zstd-file.arrow", "pyarrow-empty-stream.arrows", "spark-default.parquet", "duckdb-v2.parquet"} {
		path := filepath.Join(folder, name)
		batches := read(t, of[arrow.Batch](formatOf(path)), string(must(os.ReadFile(path))))
		for _, to := range []string{"parquet", "arrow"} {
			expect(path, save("copy-of-"+name+"."+to, write(t, of[arrow.Batch](to), batches...)), "pyarrow")
		}
	}
	for _, half := range [][]string{tasks[:len(tasks)/2], tasks[len(tasks)/2:]} {
		peers.Go(func() error { return python(t, append([]string{"dump"}, half...)...) })
	}
	if err := peers.Wait(); err != nil {
		t.Fatal(err)
	}
	if len(originals) < 55 {
		t.Errorf("only %d files were compared", len(originals))
	}
	for report, original := range originals {
		t.Run(filepath.Base(report), func(t *testing.T) { agree(t, original, report) })
	}
}
