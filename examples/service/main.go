// Command service is the bike-share app of specs/ as an HTTP service on SQLite. It authenticates nobody, so it listens
// only on loopback.
package main

import (
	"context"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/temper/temper/host"
	"github.com/temper/temper/host/sqlite"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/specs"
)

//go:generate go run ../../cmd/temper verify --specs-dir ../../specs --format json --output proof.json
//go:embed proof.json
var report []byte

func main() {
	database := flag.String("db", "bikes.db", "the SQLite file")
	port := flag.Int("port", 8080, "the port on 127.0.0.1")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", *port))
	if err == nil {
		err = serve(ctx, listener, *database)
	}
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func serve(ctx context.Context, listener net.Listener, database string) error {
	defer listener.Close()
	tables, err := jit.Compile(specs.Files)
	if err != nil {
		return err
	}
	proof, err := host.ReadProof(report)
	if err != nil {
		return err
	}
	store, err := sqlite.Open(ctx, database)
	if err != nil {
		return err
	}
	defer store.Close()
	h, err := host.Open(ctx, store, tables, host.Options{Proof: proof})
	if err != nil {
		return err
	}

	slog.Info("listening", "url", "http://"+listener.Addr().String())
	group, ctx := errgroup.WithContext(ctx)
	server := &http.Server{Handler: api{h, ctx}.newHandler(), ReadTimeout: 10 * time.Second}
	group.Go(func() error { return h.Run(ctx) })
	group.Go(func() error { return server.Serve(listener) })
	<-ctx.Done()
	shutdownErr := server.Shutdown(context.WithoutCancel(ctx))
	if err := group.Wait(); !errors.Is(err, http.ErrServerClosed) {
		return errors.Join(err, shutdownErr)
	}
	return shutdownErr
}
