package host_test

import (
	"path/filepath"
	"testing"

	"github.com/temper/temper/host"
	"github.com/temper/temper/host/memory"
	"github.com/temper/temper/host/postgres"
	"github.com/temper/temper/host/sqlite"
	"github.com/temper/temper/host/store"
	"github.com/temper/temper/internal/testutil/pgtest"
)

// storeTests are the tests whose subject depends on the store. Each gets a service that has no tables yet.
var storeTests = map[string]func(*testing.T, *service){
	"Query": testQuery, "QueryFollowsASwap": testQueryFollowsASwap, "Feed": testFeed,
	"ConcurrentStartsHaveOneWinner": testConcurrentStarts, "GroupCommit": testGroupCommit, "LargeReceipts": testLargeReceipts,
	"Erase": testErase, "CommitHook": testCommitHook, "Rename": testRename, "SwapOverManyPages": testSwapOverManyPages,
	"InvariantOfOtherRecords": testInvariantOfOtherRecords, "DeliveryAmongHosts": testDeliveryAmongHosts, "CancelOnExit": testCancelOnExit,
}

func TestOnEveryStore(t *testing.T) {
	runAll := func(t *testing.T, openEmpty func(*testing.T) store.Store) {
		for name, test := range storeTests {
			t.Run(name, func(t *testing.T) {
				s := newService(t, host.Options{})
				s.store = openEmpty(t)
				defer s.store.Close()
				test(t, s)
			})
		}
	}
	t.Run("memory", func(t *testing.T) { runAll(t, func(*testing.T) store.Store { return memory.New() }) })
	t.Run("sqlite", func(t *testing.T) {
		runAll(t, func(t *testing.T) store.Store {
			return must(sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "a.db")))
		})
	})
	t.Run("postgres", func(t *testing.T) {
		server := pgtest.Start(t)
		runAll(t, func(t *testing.T) store.Store { return must(postgres.Open(t.Context(), server.Empty(t))) })
		t.Run("Format1", func(t *testing.T) { testPostgresFormat1(t, server.Empty(t)) })
		t.Run("Format1BehindAnEmptySchema", func(t *testing.T) { testMigrationStaysInItsSchema(t, server.Empty(t)) })
		t.Run("pgbouncer", func(t *testing.T) {
			t.Run("Format1", func(t *testing.T) { testPostgresFormat1(t, server.EmptyBehindPooler(t)) })
			if !testing.Short() {
				runAll(t, func(t *testing.T) store.Store { return must(postgres.Open(t.Context(), server.EmptyBehindPooler(t))) })
			}
		})
	})
}

// openSecondHost returns another host on the same store and tables, as another process would have.
func (s *service) openSecondHost() *host.Host {
	return must(host.Open(s.t.Context(), s.store, s.Tables(), s.options))
}
