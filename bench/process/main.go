package process

import (
	"context"
	"errors"
	"flag"
	"log"
	"os"
	"os/signal"
)

// Main is the main function of a benchmark program. It parses the flags, and calls run with a temporary directory and a
// context that an interrupt ends. If run fails, the program exits with its error.
func Main(run func(ctx context.Context, workDirectory string) error) {
	log.SetFlags(0)
	flag.Parse()
	workDirectory, err := os.MkdirTemp("", "temper-bench")
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err = run(ctx, workDirectory)
	stop()
	if err := errors.Join(err, os.RemoveAll(workDirectory)); err != nil {
		log.Fatal(err)
	}
}
