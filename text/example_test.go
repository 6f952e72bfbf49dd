package text_test

import (
	"fmt"

	"github.com/sluice-engine/sluice/text"
)

func ExampleWords() {
	text.Words("Über-café: 42 CAFE\u0301S!", func(word string) { fmt.Println(word) })
	// Output:
	// über
	// café
	// 42
	// cafés
}
