package main

import (
	"cmp"
	"math"
	"os"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/temper/temper/verify/search"
)

// memoryBudget returns the default memory budget of a search: at most half of the process's limit, which leaves room
// for garbage. It also sets the garbage collector's soft limit.
func memoryBudget() int64 {
	limit := debug.SetMemoryLimit(-1) // reads GOMEMLIMIT
	for _, source := range []memlimit.Provider{memlimit.FromCgroup, memlimit.FromSystem, freeAddressSpace} {
		// A source fails when it sets no limit.
		if bytes, err := source(); err == nil && bytes < math.MaxInt64 {
			limit = min(limit, int64(bytes)/10*8)
		}
	}
	debug.SetMemoryLimit(limit)
	return max(min(search.DefaultMaxMemory, limit/2), 1)
}

// resolveMemoryBudget returns the budget for searches, given the user's budget for the process or 0.
func resolveMemoryBudget(requested int64) int64 {
	if defaultBudget := memoryBudget(); requested <= 0 {
		return cmp.Or(requested, defaultBudget)
	}
	return limitHeap(requested)
}

// limitHeap lowers the garbage collector's soft limit, so that the process stays near a budget of memory. It returns
// the part of the budget that is left for searches.
func limitHeap(budget int64) int64 {
	// The limit leaves out the program's code and static data. Under minLimit, the collector would run all the time.
	const codeBytes, minLimit = 18 << 20, 16 << 20
	const specBytes = 14 << 20
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), max(budget-codeBytes, minLimit)))
	return max(budget-codeBytes-specBytes, (budget+1)/2)
}

// allocateBallast returns memory that is never touched, and so not resident. While it is alive the garbage collector
// runs less often, which saves a quarter of the time of a command that keeps little and allocates much.
func allocateBallast(budget int64) []byte {
	const maxBytes, budgetDivisor = 32 << 20, 32
	return make([]byte, max(min(maxBytes, budget/budgetDivisor), 0))
}

// tuneCollector makes the garbage collector run more often on a large heap, which lowers its peak by a sixth, and less
// often on a small one. It does nothing if the user has set GOGC. The caller must keep the result alive.
func tuneCollector(budget int64) (ballast []byte) {
	const percent, maxBudget = 65, 512 << 20
	if os.Getenv("GOGC") != "" {
		return nil
	}
	debug.SetGCPercent(percent)
	return allocateBallast(min(budget, maxBudget))
}
