package value_test

import (
	"fmt"

	"github.com/temper/temper/value"
)

func Example() {
	tags := value.OfList("new", "hot")
	fmt.Println(tags, tags.Kind() == value.List, value.OfInt(1).Equal(value.OfString("1")))
	// Output: ["new","hot"] true false
}
