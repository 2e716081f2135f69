package textio

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

// ErrLineTooLong says that a line is past the limit. The next call gives the line after it.
var ErrLineTooLong = errors.New("too-large")

// LineReader gives the lines of a stream that are not blank.
type LineReader struct {
	// Number is that of the last line, from 1. Ended says whether a line break followed it.
	Number int
	Ended  bool

	from     *bufio.Reader
	limit    int
	long     []byte // a line that is past the buffer
	skipping bool
}

// NewLineReader returns a reader of lines that have up to limit bytes.
func NewLineReader(from io.Reader, limit int) *LineReader {
	return &LineReader{from: bufio.NewReaderSize(from, 64<<10), limit: limit}
}

// Next returns a line without a byte order mark or the white space around it, or io.EOF. The bytes are good until the
// next call.
func (r *LineReader) Next() ([]byte, error) {
	for r.skipping {
		_, err := r.from.ReadSlice('\n')
		r.skipping = errors.Is(err, bufio.ErrBufferFull)
	}
	for {
		line, err := r.read()
		if err != nil {
			return nil, err
		}
		if r.Number == 1 && (bytes.HasPrefix(line, []byte("\xff\xfe")) || bytes.HasPrefix(line, []byte("\xfe\xff"))) {
			return nil, errors.New("the text is UTF-16; save it as UTF-8")
		}
		if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))); len(line) > 0 {
			return line, nil
		}
	}
}

func (r *LineReader) read() ([]byte, error) {
	line, err := r.from.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		r.long = append(r.long[:0], line...)
		for errors.Is(err, bufio.ErrBufferFull) && len(r.long) <= r.limit+len("\r") {
			line, err = r.from.ReadSlice('\n')
			r.long = append(r.long, line...)
		}
		line = r.long
	}
	r.Ended, r.skipping = err == nil, errors.Is(err, bufio.ErrBufferFull)
	if !r.Ended && !r.skipping && (len(line) == 0 || !errors.Is(err, io.EOF)) {
		return nil, err
	}
	if r.Number++; r.skipping || len(bytes.TrimRight(line, "\r\n")) > r.limit {
		return nil, fmt.Errorf("%w: a line may have up to %d bytes", ErrLineTooLong, r.limit)
	}
	return line, nil
}
