package lsp

import (
	"bufio"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"mime"
	"slices"
	"strconv"
	"strings"

	"github.com/temper/temper/spec"
)

// The limits of a message. Escapes may make the largest spec several times as long.
const (
	maxHeaderBytes  = 8 << 10
	maxContentBytes = 4 * spec.MaxFileSize
)

// message is a request, a notification or a response of JSON-RPC 2.0.
type message struct {
	ID     jsontext.Value // nil in a notification
	Method string         // empty in a response
	Params params

	failure *responseError // why it cannot be handled
}

type response struct {
	JSONRPC string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id"`
	Result  *any           `json:"result,omitzero"`
	Error   *responseError `json:"error,omitzero"`
}

type notification struct {
	JSONRPC string `json:"jsonrpc"`
	Method  string `json:"method"`
	Params  any    `json:"params"`
}

type responseError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (e *responseError) Error() string { return e.Message }

// The error codes of JSON-RPC, and those that LSP adds.
const (
	codeParseError     = -32700
	codeInvalidRequest = -32600
	codeMethodNotFound = -32601
	codeInvalidParams  = -32602
	codeInternalError  = -32603
	codeNotInitialized = -32002
	codeCancelled      = -32800
	codeRequestFailed  = -32803
)

// readMessage returns io.EOF between messages. After any error there is no telling where the next message starts.
func readMessage(in *bufio.Reader) (*message, error) {
	length, charset, err := readHeader(in)
	if err != nil {
		return nil, err
	}
	if length > maxContentBytes {
		_, err := io.CopyN(io.Discard, in, length)
		return invalidMessage(codeInvalidRequest, fmt.Sprintf("too-large: a message may have %d MiB", maxContentBytes>>20)), unexpectedEOF(err)
	}
	content := make([]byte, length)
	if _, err := io.ReadFull(in, content); err != nil {
		return nil, unexpectedEOF(err)
	}
	m := decodeMessage(content)
	if !slices.Contains([]string{"", "utf-8", "utf8"}, strings.ToLower(charset)) {
		m.failure = &responseError{codeInvalidRequest, fmt.Sprintf("a message must be in utf-8, not %.40q", charset)}
	}
	return m, nil
}

func unexpectedEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// readHeader needs a reader whose buffer has maxHeaderBytes.
func readHeader(in *bufio.Reader) (length int64, charset string, err error) {
	for length = -1; ; {
		line, err := in.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			return 0, "", fmt.Errorf("too-large: a line of a header may have %d bytes", maxHeaderBytes)
		}
		if err != nil {
			return 0, "", err
		}
		field := strings.TrimSpace(string(line))
		name, text, found := strings.Cut(field, ":")
		switch {
		case field == "" && length >= 0:
			return length, charset, nil
		case !found:
			return 0, "", fmt.Errorf("a header with a Content-Length should come here, not %.40q", line)
		case strings.EqualFold(name, "Content-Length"):
			if length, err = strconv.ParseInt(strings.TrimSpace(text), 10, 64); err != nil || length < 0 {
				return 0, "", fmt.Errorf("%.40q gives no length", field)
			}
		case strings.EqualFold(name, "Content-Type"):
			_, attributes, _ := mime.ParseMediaType(text) // a type that cannot be read names no charset
			charset = attributes["charset"]
		}
	}
}

// lenientText replaces invalid UTF-8 and unpaired surrogates, which an editor's buffer or a spec may hold.
var lenientText = jsontext.AllowInvalidUTF8(true)

func decodeMessage(content []byte) *message {
	var envelope struct {
		ID     jsontext.Value `json:"id"`
		Method jsontext.Value `json:"method"`
		Params jsontext.Value `json:"params"`
		Result jsontext.Value `json:"result"`
		Error  jsontext.Value `json:"error"`
	}
	if !jsontext.Value(content).IsValid(lenientText) {
		return invalidMessage(codeParseError, "the message is not JSON")
	}
	_ = json.Unmarshal(content, &envelope, lenientText) // any value but an object leaves it empty
	m := &message{ID: envelope.ID}
	_ = json.Unmarshal(envelope.Method, &m.Method) // any value but a string leaves it empty
	switch {
	case m.ID != nil && !strings.ContainsRune(`"-0123456789n`, rune(m.ID[0])):
		return invalidMessage(codeInvalidRequest, "an id must be a number or a string")
	case m.Method == "" && envelope.Result == nil && envelope.Error == nil:
		invalid := invalidMessage(codeInvalidRequest, "a message must be an object with a method")
		if m.ID != nil {
			invalid.ID = m.ID
		}
		return invalid
	case envelope.Params != nil:
		if err := json.Unmarshal(envelope.Params, &m.Params, lenientText); err != nil {
			m.failure = &responseError{codeInvalidParams, fmt.Sprintf("the params of %s are invalid: %v", m.Method, err)}
		}
	}
	return m
}

// invalidMessage returns a request that is answered with an error and a null id.
func invalidMessage(code int, reason string) *message {
	return &message{ID: jsontext.Value("null"), failure: &responseError{code, reason}}
}

// writeMessage ignores write errors: they mean that the editor has disconnected, which the reader detects.
func writeMessage[T response | notification](out io.Writer, m T) {
	content, _ := json.Marshal(m, lenientText, json.Deterministic(true)) // the types of the protocol always encode
	_, _ = fmt.Fprintf(out, "Content-Length: %d\r\n\r\n%s", len(content), content)
}
