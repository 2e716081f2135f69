package journal

import (
	"encoding/json/v2"
	"strings"
	"testing"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/host"
)

// replicateRides makes 10,000 rides out of one: 140,000 events of 40,000 records.
const replicateRides = `
CREATE TEMP TABLE n AS WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < 10000) SELECT i FROM n;
INSERT INTO temper_events SELECT position + 14 * i, entity, id || i, seq, tables, at, kind, action, from_status, to_status,
	replace(detail, '1"', '1' || i || '"') FROM n, temper_events ORDER BY 1;
INSERT INTO temper_records SELECT entity, id || i, version, status, replace(fields, '1"', '1' || i || '"') FROM n, temper_records`

func BenchmarkAudit(b *testing.B) {
	stored := open(b, createDatabase(b, replicateRides))
	var listing strings.Builder
	if err := stored.Each(b.Context(), Filter{}, &Tally{}, func(e *host.Event) error {
		listing.Write(append(must(json.Marshal(e)), '\n'))
		return nil
	}); err != nil {
		b.Fatal(err)
	}
	measure := func(journal func() Journal) func(*testing.B) {
		return func(b *testing.B) {
			var events int64
			for b.Loop() {
				audit := must(journal().Audit(b.Context(), app, host.Ref{}))
				if events += audit.Events; audit.Verdict != finding.Pass {
					b.Fatal(audit.Verdict)
				}
			}
			b.ReportMetric(float64(events)/b.Elapsed().Seconds(), "events/s")
		}
	}
	b.Run("lines", measure(func() Journal { return Journal{Lines: strings.NewReader(listing.String()), Complete: true} }))
	b.Run("sqlite", measure(func() Journal { return stored }))
}
