package pgtest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
)

// Server is a running PostgreSQL with its default, durable settings.
type Server struct {
	dir     string
	schemas atomic.Int64
}

// Start runs a server until the test ends. With none installed it skips the test, but in CI it fails it.
func Start(t testing.TB) *Server {
	t.Helper()
	bin := findPrograms(t)
	dir, err := os.MkdirTemp("", "pg") // the path of a socket must be short
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	owner := unprivileged(t, dir)
	run := func(program string, args ...string) {
		cmd := exec.Command(filepath.Join(bin, program), append(args, "-D", "data")...)
		cmd.Dir, cmd.SysProcAttr = dir, owner
		if out, err := cmd.CombinedOutput(); err != nil {
			log, _ := os.ReadFile(filepath.Join(dir, "log"))
			t.Fatalf("%s: %v\n%s%s", program, err, out, log)
		}
	}
	run("initdb", "--username=temper", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync")
	run("pg_ctl", "start", "--wait", "--log=log", "-o", fmt.Sprintf("-c listen_addresses= -k '%s' -p 5432", dir))
	t.Cleanup(func() { run("pg_ctl", "stop", "--wait", "--mode=immediate") })
	return &Server{dir: dir}
}

func findPrograms(t testing.TB) string {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if path, err := exec.LookPath("initdb"); err == nil {
		found = append(found, path)
	}
	if len(found) > 0 {
		return filepath.Dir(found[len(found)-1])
	}
	skipOrFail(t, "PostgreSQL is not installed: no initdb on the PATH or in /usr/lib/postgresql/*/bin")
	return ""
}

func skipOrFail(t testing.TB, reason string) {
	if os.Getenv("CI") == "true" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

// Empty returns the connection string of a new, empty schema.
func (s *Server) Empty(t testing.TB) string {
	t.Helper()
	return s.formatConnection() + " search_path=" + s.createSchema(t)
}

func (s *Server) formatConnection() string {
	return fmt.Sprintf("host='%s' port=5432 user=temper dbname=postgres sslmode=disable", s.dir)
}

func (s *Server) createSchema(t testing.TB) string {
	t.Helper()
	schema := fmt.Sprint("test", s.schemas.Add(1))
	Exec(t, s.formatConnection(), "CREATE SCHEMA "+schema)
	return schema
}

// Exec runs SQL on a connection of its own.
func Exec(t testing.TB, connection, sql string) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), connection)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	if _, err := conn.Exec(t.Context(), sql); err != nil {
		t.Fatal(err)
	}
}
