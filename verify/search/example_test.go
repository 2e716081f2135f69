package search_test

import (
	"fmt"
	"time"

	"github.com/temper/temper/verify/search"
)

func ExampleOptions_Resolved() {
	options, _ := search.Options{Timeout: time.Minute}.Resolved()
	fmt.Println(options.Timeout, options.MaxStates)
	_, err := search.Options{Engine: "dfs"}.Resolved()
	fmt.Println(err)
	// Output:
	// 1m0s 200000000
	// there is no engine "dfs"
}
