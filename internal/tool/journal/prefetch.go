package journal

import (
	"errors"
	"fmt"
	"iter"
	"sync"
)

const batches, batchEntries, batchBytes = 6, 512, 256 << 10

// batch is entries whose lines one goroutine decodes.
type batch struct {
	entries []entry
	decoder decoder
	decoded sync.WaitGroup
}

func (b *batch) decodeLines() {
	for i := range b.entries {
		e := &b.entries[i]
		if e.line == nil {
			continue
		}
		if e.history, e.bad = b.decoder.event(e.line, &e.Event); errors.Is(e.bad, errSyntax) && e.unterminated {
			e.bad = fmt.Errorf("the last line is torn: %w", e.bad)
		}
	}
}

// prefetch runs a stream in a goroutine of its own, a few batches ahead of its reader, and decodes those in parallel.
func prefetch(source iter.Seq[*entry]) iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		full, empty := make(chan *batch, batches), make(chan *batch, batches)
		for range batches - 1 {
			empty <- &batch{}
		}
		go fillBatches(source, empty, full)
		defer func() {
			close(empty)
			for range full { // it waits for the goroutine to release the source
			}
		}()
		for b := range full {
			b.decoded.Wait()
			for i := range b.entries {
				if !yield(&b.entries[i]) {
					return
				}
			}
			b.entries = b.entries[:0]
			empty <- b
		}
	}
}

func fillBatches(source iter.Seq[*entry], empty <-chan *batch, full chan<- *batch) {
	defer close(full)
	b, size := &batch{}, 0
	send := func() {
		b.decoded.Go(b.decodeLines)
		full <- b
	}
	for e := range source {
		if b.entries, size = append(b.entries, *e), size+e.size; len(b.entries) == batchEntries || size >= batchBytes {
			send()
			if b, size = <-empty, 0; b == nil {
				return
			}
		}
	}
	send()
}
