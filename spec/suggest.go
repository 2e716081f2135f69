package spec

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/temper/temper/finding"
)

// A suggestion costs a pass over all candidates, so a file gets only so many.
const (
	maxSuggestions = 100
	maxListed      = 12
	maxCompared    = 100 // letters of a name
)

// suggest gives f, which is at a wrong name, the candidate that was probably meant, or else lists the candidates.
func (r *reader) suggest(f *finding.Finding, wrong string, candidates iter.Seq[string]) {
	if len(r.findings) > maxSuggestions {
		return
	}
	all := slices.Sorted(candidates)
	best, distance := findNearest(wrong, slices.Values(all), maxCompared)
	switch {
	case best != "" && distance <= maxTypoDistance(wrong):
		proposeFix(f, wrong, best)
	case len(all) > maxListed && best != "":
		f.Help = fmt.Sprintf("the nearest valid name is %#q", best)
	case len(all) > 0 && len(all) <= maxListed:
		f.Help = "expected one of: " + strings.Join(all, ", ")
	}
}

// Suggest returns the candidate that name is probably a misspelling of, or "".
func Suggest(name string, candidates iter.Seq[string]) string {
	best, _ := findNearest(name, candidates, maxTypoDistance(name))
	return best
}

func maxTypoDistance(name string) int { return max(1, (len(name)+1)/3) }

func proposeFix(f *finding.Finding, wrong, suggestion string) {
	f.Help = fmt.Sprintf("did you mean %#q?", suggestion)
	// The widths differ where the name is quoted, escaped or inside a string that holds an array.
	if f.EndColumn-f.Column == len([]rune(wrong)) {
		f.Fix = &finding.Fix{Position: f.Position, Text: suggestion}
	}
}

// findNearest returns the first candidate at the least edit distance, which is at most limit, or "". It ignores letter case.
func findNearest(name string, candidates iter.Seq[string], limit int) (best string, distance int) {
	distance = limit + 1
	letters := []rune(strings.ToLower(name))
	for candidate := range candidates {
		other := []rune(strings.ToLower(candidate))
		if max(len(letters), len(other)) > maxCompared || max(len(letters)-len(other), len(other)-len(letters)) >= distance {
			continue
		}
		if d := editDistance(letters, other); d < distance {
			best, distance = candidate, d
		}
	}
	return best, distance
}

// editDistance returns the optimal string alignment distance: insertions, deletions, substitutions and transpositions.
func editDistance(a, b []rune) int {
	var rows [3][maxCompared + 1]int
	for i := range len(a) + 1 {
		row, above, twoAbove := &rows[i%3], &rows[(i+2)%3], &rows[(i+1)%3]
		for j := range len(b) + 1 {
			switch {
			case i == 0 || j == 0:
				row[j] = i + j
			case a[i-1] == b[j-1]:
				row[j] = above[j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				row[j] = 1 + min(above[j], row[j-1], above[j-1], twoAbove[j-2])
			default:
				row[j] = 1 + min(above[j], row[j-1], above[j-1])
			}
		}
	}
	return rows[len(a)%3][len(b)]
}
