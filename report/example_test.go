package report_test

import (
	"log"
	"os"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/report"
)

func ExampleWrite() {
	r := &finding.Report{Entities: []string{"Door"}, Findings: []finding.Finding{{
		Rule: "terminal-exit", Severity: finding.Error, Message: "Door accepts Open while it is Removed",
		File: "door.ioa.toml", Line: 1, Column: 13, EndColumn: 22,
		Trace: []finding.Request{{Entity: "Door", Action: "Remove", From: "Shut", To: "Removed"}},
		Help:  "give Open a from list",
	}}}
	r.Finalize()
	sources := map[string][]byte{"door.ioa.toml": []byte(`terminal = ["Removed"]`)}
	if err := report.Write(os.Stdout, report.Text, r, report.Options{Sources: sources}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// error[terminal-exit]: Door accepts Open while it is Removed
	//  --> door.ioa.toml:1:13
	//   |
	// 1 | terminal = ["Removed"]
	//   |             ^^^^^^^^^
	//   1. Door.Remove   Shut -> Removed
	// help: give Open a from list
	//
	// fail: 1 error in 1 entity
}
