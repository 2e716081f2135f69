// Package bounded gives the systems that `temper explore` counts, with their counters bounded, for another checker to
// search too. [Load] gives one [Model] for each set of linked types.
package bounded
