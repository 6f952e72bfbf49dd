package lines_test

import (
	"os"

	"github.com/sluice-engine/sluice/connectors/lines"
)

func ExampleSeparated() {
	writer, err := lines.Separated("\n--\n").Create(os.Stdout)
	if err != nil {
		panic(err)
	}
	defer writer.Close()
	if err := writer.Write([]string{"first note,\nin two lines", "second note"}); err != nil {
		panic(err)
	}
	// Output:
	// first note,
	// in two lines
	// --
	// second note
	// --
}
