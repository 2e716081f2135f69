package journal

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"regexp"

	"github.com/temper/temper/host/postgres"
	"github.com/temper/temper/host/sqlite"
)

var (
	postgresURL = regexp.MustCompile(`^postgres(ql)?://`)
	// keywordValue matches the other form of a PostgreSQL connection string.
	keywordValue = regexp.MustCompile(`(^|\s)(host|hostaddr|port|dbname|database|user|password|passfile|service|sslmode)\s*=`)
	// credentials matches a name that may be a mistyped connection string.
	credentials = regexp.MustCompile(`(?i)(password|pwd)\s*=|:.*@`)
)

// Open opens a PostgreSQL connection string, an SQLite file or a JSON Lines file, none of them for writing. Its error
// never holds a password.
func Open(ctx context.Context, name string) (Journal, io.Closer, error) {
	file, err := os.Open(name)
	if pathError, failed := errors.AsType[*fs.PathError](err); failed {
		if postgresURL.MatchString(name) || keywordValue.MatchString(name) {
			s, err := postgres.OpenReadOnly(ctx, name)
			return Journal{Store: s}, s, err
		}
		if credentials.MatchString(name) {
			pathError.Path = "the journal (its name may hold a password)"
		}
		return Journal{}, nil, pathError
	}
	const magic = "SQLite format 3\x00"
	head := make([]byte, len(magic))
	n, _ := io.ReadFull(file, head) // the next read returns any error that matters
	if string(head) != magic {
		return Journal{Lines: io.MultiReader(bytes.NewReader(head[:n]), file)}, file, nil
	}
	if err := file.Close(); err != nil {
		return Journal{}, nil, err
	}
	s, err := sqlite.OpenReadOnly(ctx, name)
	return Journal{Store: s}, s, err
}
