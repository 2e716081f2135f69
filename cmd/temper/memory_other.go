//go:build !linux

package main

import "errors"

func freeAddressSpace() (uint64, error) { return 0, errors.ErrUnsupported }
