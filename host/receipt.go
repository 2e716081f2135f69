package host

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// receipt is what the store keeps under an idempotency key.
type receipt struct {
	Fingerprint string  `json:"request"`
	Result      *Result `json:"result"`
	// FieldsOmitted is set if the result's fields must be rebuilt from the journal. Copying a growing record into each of
	// its receipts would take quadratic space.
	FieldsOmitted bool `json:"fields_omitted,omitzero"`
	// Erased is set if Fingerprint covers only the caller, since a hash of erased parameters would let them be guessed.
	Erased bool `json:"erased,omitzero"`
}

const maxReceiptFieldBytes = 512

// computeFingerprint hashes a request, without the parameters in omittedParams. Stored receipts depend on the exact bytes.
func (r *clientRequest) computeFingerprint(omittedParams []string) string {
	hashed := clientRequest{Request: r.Request, Create: r.Create}
	if len(omittedParams) > 0 {
		hashed.Params = maps.Clone(r.Params)
		for _, name := range omittedParams {
			delete(hashed.Params, name)
		}
	}
	return hashText(string(slices.Concat(encodeJSON(&hashed), encodeJSON(r.Caller))))
}

func computeCallerFingerprint(caller Caller) string { return hashText(string(encodeJSON(caller))) }

func (r *clientRequest) encodeReceipt() []byte {
	stored := receipt{Fingerprint: r.computeFingerprint(r.result.Undeclared), Result: new(*r.result)}
	byteCount := 0
	for name, v := range r.result.Record.Fields {
		byteCount += estimateSize(name, v)
	}
	if byteCount > maxReceiptFieldBytes {
		stored.Result.Record.Fields, stored.FieldsOmitted = Values{}, true
	}
	return encodeJSON(stored)
}

func decodeReceipt(key string, body []byte) (*receipt, error) {
	stored := &receipt{}
	err := json.Unmarshal(body, stored, json.RejectUnknownMembers(true))
	if err != nil || stored.Fingerprint == "" || stored.Result == nil || stored.Result.Record.Fields == nil {
		return nil, errors.Join(fmt.Errorf("the stored result of the key %q cannot be decoded", key), err)
	}
	return stored, nil
}

func (stored *receipt) matches(r *clientRequest) bool {
	if stored.Erased {
		return stored.Fingerprint == computeCallerFingerprint(r.Caller)
	}
	// A receipt of format 1 covers undeclared parameters too.
	return stored.Fingerprint == r.computeFingerprint(stored.Result.Undeclared) || stored.Fingerprint == r.computeFingerprint(nil)
}

// repeatResult returns the result that the request's key got before.
func (h *Host) repeatResult(ctx context.Context, r *clientRequest) (*Result, error) {
	stored, err := decodeReceipt(r.Key, r.storedReceipt)
	if err != nil {
		return nil, err
	}
	if !stored.matches(r) {
		return nil, newRefusal(KeyReused, r.getRef(), r.Key, "the key %q was used for a different request", r.Key)
	}
	result := stored.Result
	if result.Repeated = true; stored.FieldsOmitted {
		if result.Record, err = h.readRecordVersion(ctx, result.Record.Ref(), result.Record.Version); err != nil {
			return nil, err
		}
	}
	return result, nil
}

// readRecordVersion returns a record as it was at a version.
func (h *Host) readRecordVersion(ctx context.Context, ref Ref, version int64) (Record, error) {
	row, err := h.store.Record(ctx, ref)
	if err != nil {
		return Record{}, err
	}
	if row.Version == version {
		return decodeRecord(row)
	}
	return h.rebuildVersion(ctx, ref, version)
}
