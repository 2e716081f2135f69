//go:build !unix

package pgtest

import (
	"syscall"
	"testing"
)

func unprivileged(t testing.TB, _ string) *syscall.SysProcAttr {
	t.Skip("the private PostgreSQL is only started on unix")
	return nil
}
