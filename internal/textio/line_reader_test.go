package textio

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
)

func TestLines(t *testing.T) {
	const limit = 100_000
	full := strings.Repeat("x", limit)
	r := NewLineReader(strings.NewReader("\ufeffa\r\n\n \n"+full+"\r\n"+full+"x\n"+strings.Repeat(full, 5)+"\nb\ntorn"), limit)
	var got []string
	for line, err := r.Next(); !errors.Is(err, io.EOF); line, err = r.Next() {
		got = append(got, fmt.Sprint(r.Number, len(line), errors.Is(err, ErrLineTooLong), err == nil && !r.Ended))
	}
	want := []string{"1 1 false false", "4 100000 false false", "5 0 true false", "6 0 true false", "7 1 false false", "8 4 false true"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestUTF16IsNamed(t *testing.T) {
	if _, err := NewLineReader(strings.NewReader("\xff\xfea\x00"), 10).Next(); err == nil || !strings.Contains(err.Error(), "UTF-16") {
		t.Errorf("got %v", err)
	}
}
