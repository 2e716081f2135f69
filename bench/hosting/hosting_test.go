package hosting

import (
	"context"
	"database/sql"
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/temper/temper/bench/sized"
	"github.com/temper/temper/host"
	"github.com/temper/temper/host/memory"
	"github.com/temper/temper/host/postgres"
	"github.com/temper/temper/host/sqlite"
	"github.com/temper/temper/host/store"
	"github.com/temper/temper/internal/testutil/pgtest"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

const accountSpec = `
state = [
  { name = "balance", type = "counter", initial = 0 },
  { name = "verified", type = "bool", initial = true },
  { name = "currency", type = "string", initial = "EUR" },
]
action = [{ name = "Deposit", from = ["Open"], params = ["amount"], guard = "verified", effect = ["balance += params.amount"] }]

[automaton]
name = "Account"
states = ["Open"]
initial = "Open"
`

const accountCount = 1000

var ctx = context.Background()

// deposit is one request, for one of the accounts.
type deposit func(id string)

func newHostDeposit(b *testing.B, s store.Store) deposit {
	b.Cleanup(func() { _ = s.Close() })
	tables := sized.Must(jit.Compile(fstest.MapFS{"account.ioa.toml": {Data: []byte(accountSpec)}}))
	h := sized.Must(host.Open(ctx, s, tables, host.Options{Unproved: true}))
	for i := range accountCount {
		sized.Must(h.Create(ctx, host.Request{Entity: "Account", ID: fmt.Sprint(i)}))
	}
	return func(id string) {
		sized.Must(h.Dispatch(ctx, host.Request{Entity: "Account", ID: id, Action: "Deposit", Params: host.Values{"amount": value.OfInt(5)}}))
	}
}

// newSQLDeposit does the minimum: with prepared statements it updates one row and appends one, to a table with no index but its
// key. It reads nothing, and its guard is the WHERE clause.
func newSQLDeposit(b *testing.B, db *sql.DB, serial string) deposit {
	b.Cleanup(func() { _ = db.Close() })
	sized.Must(db.Exec(`CREATE TABLE accounts (id TEXT PRIMARY KEY, status TEXT, balance BIGINT, verified BOOLEAN, currency TEXT)`))
	sized.Must(db.Exec(`CREATE TABLE events (position ` + serial + ` PRIMARY KEY, id TEXT, action TEXT, params TEXT, at BIGINT)`))
	for i := range accountCount {
		sized.Must(db.Exec(`INSERT INTO accounts VALUES ($1, 'Open', 0, true, 'EUR')`, fmt.Sprint(i)))
	}
	update := sized.Must(db.Prepare(`UPDATE accounts SET balance = balance + $1 WHERE id = $2 AND status = 'Open' AND verified`))
	insert := sized.Must(db.Prepare(`INSERT INTO events (id, action, params, at) VALUES ($1, $2, $3, $4)`))
	return func(id string) {
		tx := sized.Must(db.Begin())
		if sized.Must(sized.Must(tx.Stmt(update).Exec(5, id)).RowsAffected()) != 1 {
			panic("the deposit was refused")
		}
		sized.Must(tx.Stmt(insert).Exec(id, "Deposit", `{"amount":5}`, time.Now().UnixMicro()))
		sized.Must(tx, tx.Commit())
	}
}

// compareSerial alternates, so that a busy disk or processor slows both alike.
func compareSerial(b *testing.B, ours, theirs deposit) {
	var spent [2]time.Duration
	for i := 0; b.Loop(); i++ {
		for side, run := range []deposit{ours, theirs} {
			id, start := fmt.Sprint(i*7%accountCount), time.Now()
			run(id)
			spent[side] += time.Since(start)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(spent[0].Microseconds())/float64(b.N), "host-µs")
	b.ReportMetric(float64(spent[1].Microseconds())/float64(b.N), "hand-µs")
	b.ReportMetric(spent[0].Seconds()/spent[1].Seconds(), "ratio")
}

func BenchmarkMemory(b *testing.B) {
	run := newHostDeposit(b, memory.New())
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		run(fmt.Sprint(i * 7 % accountCount))
	}
}

const goroutineCount = 64

// runConcurrently calls work for each index below count, from goroutineCount goroutines.
func runConcurrently(goroutineCount, count int, work func(index int)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range goroutineCount {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
				work(i)
			}
		})
	}
	workers.Wait()
}

// compareConcurrent alternates bursts of requests to independent records.
func compareConcurrent(b *testing.B, ours, theirs deposit) {
	const burstSize = 2000
	var spent [2]time.Duration
	for b.Loop() {
		for side, run := range []deposit{ours, theirs} {
			start := time.Now()
			runConcurrently(goroutineCount, burstSize, func(i int) { run(fmt.Sprint(i * 7 % accountCount)) })
			spent[side] += time.Since(start)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(b.N*burstSize)/spent[0].Seconds(), "host-requests/s")
	b.ReportMetric(float64(b.N*burstSize)/spent[1].Seconds(), "hand-requests/s")
	b.ReportMetric(spent[1].Seconds()/spent[0].Seconds(), "speedup")
}

func compareWithSQL(b *testing.B, ours, theirs deposit) {
	b.Run("goroutines=1", func(b *testing.B) { compareSerial(b, ours, theirs) })
	b.Run(fmt.Sprint("goroutines=", goroutineCount), func(b *testing.B) { compareConcurrent(b, ours, theirs) })
}

func BenchmarkSQLite(b *testing.B) {
	dir := b.TempDir()
	db := sized.Must(sql.Open("sqlite", filepath.Join(dir, "hand.db")+"?_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_txlock=immediate"))
	db.SetMaxOpenConns(1) // the fastest setting: writers queue in Go instead of polling for SQLite's lock
	compareWithSQL(b, newHostDeposit(b, sized.Must(sqlite.Open(ctx, filepath.Join(dir, "host.db")))), newSQLDeposit(b, db, "INTEGER"))
}

func BenchmarkPostgres(b *testing.B) {
	connection := pgtest.Start(b).Empty(b)
	db := sized.Must(sql.Open("pgx", connection))
	db.SetMaxIdleConns(goroutineCount)
	compareWithSQL(b, newHostDeposit(b, sized.Must(postgres.Open(ctx, connection))), newSQLDeposit(b, db, "BIGSERIAL"))
}
