package bfs_test

import (
	"fmt"
	"testing"

	"github.com/temper/temper/internal/checker/engine/bfs"
	"github.com/temper/temper/internal/checker/engine/enginetest"
)

func BenchmarkLarge(b *testing.B) {
	for name, sys := range map[string]systemBuilder{
		"checklist20": checklist(20, 2), "pipeline5": pipeline(5), "pipeline6": pipeline(6),
		"wide": checklist(20, 200), "sparse": pipeline(5).sparse(), "tracks": tracks(20),
	} {
		for threads := 1; threads <= 2; threads++ {
			b.Run(fmt.Sprintf("Count/%s/%d", name, threads), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					if _, err := bfs.Count(b.Context(), sys.Finite, enginetest.LargeLimits(threads)); err != nil {
						b.Fatal(err)
					}
				}
			})
			b.Run(fmt.Sprintf("Explore/%s/%d", name, threads), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					explore(b.Context(), sys.Finite, enginetest.LargeLimits(threads))
				}
			})
		}
	}
}

func BenchmarkSmall(b *testing.B) {
	for name, sys := range map[string]systemBuilder{
		"20": pipeline(1), "400": pipeline(2), "3075": checklist(10, 2), "8000": pipeline(3), "chain": chain(100_000),
	} {
		b.Run("Explore/"+name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				explore(b.Context(), sys.Finite, enginetest.LargeLimits(2))
			}
		})
		space, goal := explore(b.Context(), sys.Finite, enginetest.LargeLimits(2)), sys.cube(assignment{0: sys.Sizes[0] - 1})
		b.Run("PathTo/"+name, func(b *testing.B) {
			for b.Loop() {
				if space.Intersects(goal) {
					space.PathTo(goal)
				}
			}
		})
	}
}
