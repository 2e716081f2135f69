package main

import (
	"fmt"
	"math"
	"os"
	"syscall"
)

// freeAddressSpace returns what is left of RLIMIT_AS or RLIMIT_DATA, whichever is less. The Go runtime reserves several
// hundred MiB of the first at the start.
func freeAddressSpace() (uint64, error) {
	sizes, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return 0, err
	}
	var mapped, data, other uint64
	if _, err = fmt.Sscan(string(sizes), &mapped, &other, &other, &other, &other, &data); err != nil {
		return 0, err
	}
	free := uint64(math.MaxUint64)
	for resource, pages := range map[int]uint64{syscall.RLIMIT_AS: mapped, syscall.RLIMIT_DATA: data} {
		var limit syscall.Rlimit
		if err := syscall.Getrlimit(resource, &limit); err != nil {
			return 0, err
		}
		free = min(free, limit.Cur-min(pages*uint64(os.Getpagesize()), limit.Cur))
	}
	return free, nil
}
