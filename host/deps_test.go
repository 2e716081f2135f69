package host_test

import (
	"os/exec"
	"regexp"
	"testing"
)

func TestLinksNoVerifierAndOnlyTheDriverAskedFor(t *testing.T) {
	const verifier = `temper/(verify|composite|internal/checker)`
	for pkg, forbidden := range map[string]string{
		".": "modernc|jackc", "./memory": "modernc|jackc", "./sqlite": "jackc", "./postgres": "modernc",
	} {
		deps := must(exec.Command("go", "list", "-deps", pkg).Output())
		if found := regexp.MustCompile(`.*(` + verifier + `|` + forbidden + `).*`).Find(deps); found != nil {
			t.Errorf("%s imports %s", pkg, found)
		}
	}
}
