// Package family writes spec directories of any size, for benchmarks and tests. [Files] gives one as an fs.FS.
//
// Every directory passes verification, unless [Options] asks for a bug. Most also hold [SpinModel]: the same model
// in Promela, with as many states as `temper explore --max-count 3` counts.
package family
