package tools

import (
	"fmt"
	"testing"
)

// hardShapes grow in two directions at once: they ask n questions, and the answer to each takes n steps or variables.
var hardShapes = []shape{
	{"bounds", 10, func(n, _ int) []string {
		return []string{entity(0, 1, n) + each(n, "[[action]]\nname = 'A%d'\nguard = 'count > %[1]d'\n")}
	}},
	{"violations", 10, func(n, _ int) []string {
		return []string{entity(0, 1, 10*n) + each(n, "[[invariant]]\nname = 'I%d'\nassert = 'count < %[1]d5'\n")}
	}},
	{"parameters", 10, func(n, _ int) []string {
		return []string{entity(0, 1, 3) + "[[action]]\nname = 'Set'\nparams = [" + each(n, "'p%d', ") + "]\n" +
			each(n, "[[state]]\nname = 'p%d'\n[[action]]\nname = 'A%[1]d'\nguard = \"p%[1]d == 'k'\"\n")}
	}},
	{"items", 10, func(n, _ int) []string {
		return []string{entity(0, 1, 3) + "[[state]]\nname = 'l'\ntype = 'list'\n" +
			each(n, "[[action]]\nname = 'Put%d'\neffect = [\"append(l, 'k%[1]d')\"]\n[[action]]\nname = 'A%[1]d'\nguard = \"'k%[1]d' in l\"\n")}
	}},
	{"liveness", 4, func(n, _ int) []string {
		return []string{entity(0, n, 3) + chain(n) + each(n-1, fmt.Sprintf("[[liveness]]\nname = 'L%%d'\nfrom = ['S%%[1]d']\nreaches = ['S%d']\n", n-1))}
	}},
}

func BenchmarkWorst(b *testing.B) { measureAll(b, hardShapes, nil, command{"verify", "verify", ""}) }

func each(n int, format string) string {
	return repeat(n, "", func(i int) string { return fmt.Sprintf(format, i) })
}
