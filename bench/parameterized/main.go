// Parameterized compares `temper verify`, which proves a protocol for any number of nodes, with Rumur, which searches
// one number of nodes. It prints a Markdown table of the first node count at which Rumur's search alone takes more CPU
// time than temper's whole process. It needs Linux, rumur and gcc.
//
//	go run ./parameterized [flags] [PROTOCOL]...
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"slices"

	"github.com/temper/temper/bench/process"
	"github.com/temper/temper/bench/protocol"
	"github.com/temper/temper/bench/rumur"
)

var (
	maxNodes = flag.Int("max-nodes", 32, "the largest node count that Rumur is given")
	verbose  = flag.Bool("v", false, "log each of Rumur's searches")
)

func main() { process.Main(run) }

func run(ctx context.Context, workDirectory string) error {
	protocols, err := selectProtocols(flag.Args())
	if err != nil {
		return err
	}
	temper, err := process.BuildTemper(ctx, workDirectory)
	if err != nil {
		return err
	}
	fmt.Println("| Protocol | Proof, CPU s | Bug found, CPU s | Rumur is slower from | The same without symmetry reduction |")
	fmt.Println("|---|--:|--:|---|---|")
	for _, p := range protocols {
		if err := printRow(ctx, temper, workDirectory, p); err != nil {
			return fmt.Errorf("%s: %w", p.Name, err)
		}
	}
	return nil
}

func selectProtocols(names []string) ([]protocol.Protocol, error) {
	if len(names) == 0 {
		return protocol.All, nil
	}
	var selected []protocol.Protocol
	for _, name := range names {
		i := slices.IndexFunc(protocol.All, func(p protocol.Protocol) bool { return p.Name == name })
		if i < 0 {
			return nil, fmt.Errorf("no protocol is named %q", name)
		}
		selected = append(selected, protocol.All[i])
	}
	return selected, nil
}

func printRow(ctx context.Context, temper, workDirectory string, p protocol.Protocol) error {
	proof, err := timeVerify(ctx, temper, workDirectory, p, false)
	if err != nil {
		return err
	}
	bug, err := timeVerify(ctx, temper, workDirectory, p, true)
	if err != nil {
		return err
	}
	cells := [2]string{"no proof to compare", "no proof to compare"}
	for i, symmetry := range []bool{true, false} {
		if !proof.decided {
			break
		}
		if cells[i], err = compareWithRumur(ctx, workDirectory, p, symmetry, proof.seconds); err != nil {
			return err
		}
	}
	fmt.Printf("| %s | %s | %s | %s | %s |\n", p.Name, proof, bug, cells[0], cells[1])
	return nil
}

// compareWithRumur returns the table cell for the first node count at which Rumur searches for more than seconds. It
// adds one node at a time, because each can multiply the time by ten.
func compareWithRumur(ctx context.Context, workDirectory string, p protocol.Protocol, symmetry bool, seconds float64) (string, error) {
	for nodeCount := 2; nodeCount <= *maxNodes; nodeCount++ {
		model, err := p.Murphi(nodeCount, false)
		if err != nil {
			return "", err
		}
		result, err := rumur.Check(ctx, workDirectory, model, rumur.Options{Symmetry: symmetry, Optimize: true})
		if err != nil {
			return "", err
		}
		if *verbose {
			log.Printf("%s, %d nodes, symmetry %t: %+v", p.Name, nodeCount, symmetry, result)
		}
		switch {
		case len(result.Errors) > 0:
			return "", fmt.Errorf("with %d nodes, Rumur reports %q", nodeCount, result.Errors)
		case result.SearchSeconds > seconds:
			return fmt.Sprintf("%d nodes (%d states, %.2f s, and %.1f s to compile)",
				nodeCount, result.StateCount, result.SearchSeconds, result.BuildSeconds), nil
		}
	}
	return fmt.Sprintf("not up to %d nodes", *maxNodes), nil
}
