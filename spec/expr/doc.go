// Package expr scans, parses and prints the expression language of specs: the conditions of guards and asserts, the
// statements of effects, and the arguments of reactions. A condition or a value is a [Node]; an effect is a [Statement].
//
// The worded spellings of the table dialect, such as `min n 2` and `increment n`, parse to the same trees as `n >= 2`
// and `n += 1`. The package knows nothing of what names mean.
package expr
