// Package tomltree reads a TOML document into a tree of [Node] values that keeps the order and the span of every
// key and value. A [Source] turns those spans into lines and columns.
package tomltree
