package pgtest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// EmptyBehindPooler is [Server.Empty] through a private PgBouncer in transaction mode, which runs until the test ends.
// Consecutive transactions of a client get different server connections.
func (s *Server) EmptyBehindPooler(t testing.TB) string {
	t.Helper()
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		if program, err = exec.LookPath("/usr/sbin/pgbouncer"); err != nil {
			skipOrFail(t, "PgBouncer is not installed")
		}
	}
	schema := s.createSchema(t)
	dir := filepath.Join(s.dir, schema)
	config := fmt.Sprintf(`[databases]
postgres = host=%s port=5432 user=temper connect_query='SET search_path = %s'
[pgbouncer]
listen_addr =
listen_port = 6432
unix_socket_dir = %s
auth_type = any
pool_mode = transaction
server_round_robin = 1
min_pool_size = 3
`, s.dir, schema, dir)
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "pgbouncer.ini"), []byte(config), 0o644); err != nil { //nolint:gosec // another user may run the pooler
		t.Fatal(err)
	}
	cmd := exec.Command(program, "--quiet", "pgbouncer.ini")
	cmd.Dir, cmd.SysProcAttr, cmd.Stderr = dir, unprivileged(t, dir), os.Stderr
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
		conn, err := net.Dial("unix", filepath.Join(dir, ".s.PGSQL.6432"))
		if err == nil {
			_ = conn.Close()
			return fmt.Sprintf("host='%s' port=6432 user=temper dbname=postgres sslmode=disable", dir)
		}
		if time.Now().After(deadline) {
			t.Fatalf("PgBouncer did not start: %v", err)
		}
	}
}
