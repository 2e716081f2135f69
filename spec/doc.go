// Package spec reads directories of *.ioa.toml files into one resolved, type-checked [Set] of [Entity] values, in
// which everything has a position. Both dialects end here: a guard table is the condition that it stands for.
//
// [Load] and [LoadDirs] report all errors of all files as findings, and leave out each file that has an error.
// [FileSchema] lists the tables and keys that a file may hold.
package spec
