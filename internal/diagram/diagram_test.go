package diagram

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/ir"
)

// newEntity returns an entity with one action for each transition.
func newEntity(states int, transitions ...[2]int) *ir.Entity {
	entity := &ir.Entity{Name: "M"}
	for i := range states {
		entity.States = append(entity.States, ir.State{Name: fmt.Sprint("S", i)})
	}
	for i, transition := range transitions {
		block := ir.Block{At: finding.Position{Line: i + 1}, From: []ir.StateID{ir.StateID(transition[0])}, To: ir.StateID(transition[1])}
		entity.Actions = append(entity.Actions, ir.Action{Name: fmt.Sprint("Action", i), Blocks: []ir.Block{block}})
	}
	return entity
}

func TestCellsAreDisjointAndInBounds(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for round := range 100 {
		states := 1 + rng.IntN(12)
		transitions := make([][2]int, rng.IntN(30))
		for i := range transitions {
			transitions[i] = [2]int{rng.IntN(states), rng.IntN(states)}
		}
		l, err := computeLayout(new(Builder).Entity(newEntity(states, transitions...)))
		if err != nil {
			t.Fatal(err)
		}
		bottom := 0.0
		for _, layer := range l.layers {
			right := 0.0
			for _, c := range layer.cells {
				if inside := c.x-c.left > right && c.x+c.right < l.width && c.top() > bottom && c.bottom() < l.height; !inside {
					t.Fatalf("round %d: %+v overlaps or is out of bounds in %v", round, *c, transitions)
				}
				right = c.x + c.right
			}
			bottom = layer.top + layer.height
		}
	}
}

func TestRefusesALayoutOfQuadraticSize(t *testing.T) {
	var transitions [][2]int
	for i := range 1000 {
		transitions = append(transitions, [2]int{i, i + 1}, [2]int{i, 0})
	}
	if err := new(Builder).Entity(newEntity(1001, transitions...)).SVG(io.Discard); !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

const markup = `</text><script>"'\N&amp;]|%%##[x`

func render(t *testing.T, write func(*Graph, io.Writer) error) string {
	t.Helper()
	entity := newEntity(2, [2]int{0, 1})
	entity.Name, entity.States[1].Name, entity.Actions[0].Name = markup, markup, markup+"\n"
	var out strings.Builder
	if err := write(new(Builder).Entity(entity), &out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func checkMarkupIsText(t *testing.T, svg string) {
	t.Helper()
	var texts []string
	for decoder := xml.NewDecoder(strings.NewReader(svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatal(err)
		}
		if text, ok := token.(xml.CharData); ok {
			texts = append(texts, string(text))
		}
	}
	if !slices.Contains(texts, markup) || !slices.Contains(texts, markup+`\n`) {
		t.Errorf("the names are not among %q", texts)
	}
}

func TestNamesStayTextInSVG(t *testing.T) { checkMarkupIsText(t, render(t, (*Graph).SVG)) }

func TestNamesStayTextInGraphviz(t *testing.T) {
	if _, err := exec.LookPath("dot"); err != nil {
		t.Skip("Graphviz is not installed")
	}
	dot := exec.Command("dot", "-Tsvg")
	dot.Stdin = strings.NewReader(render(t, (*Graph).DOT))
	svg, err := dot.Output()
	if err != nil {
		t.Fatal(err)
	}
	checkMarkupIsText(t, string(svg))
}

func TestNamesStayTextInMermaid(t *testing.T) {
	want := `n1("#60;#47;text#62;#60;script#62;#34;#39;#92;N#38;amp#59;#93;#124;#37;#37;#35;#35;#91;x")`
	if got := render(t, (*Graph).Mermaid); !strings.Contains(got, want) || strings.Count(got, "\n") != 5 {
		t.Error(got)
	}
}
