package value_test

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/temper/temper/value"
)

func read(t *testing.T, text string) value.Value {
	t.Helper()
	var v value.Value
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		t.Fatal(err)
	}
	return v
}

func TestJSONRoundTrips(t *testing.T) {
	for text, kind := range map[string]value.Kind{
		`null`: value.Null, `true`: value.Bool, `-3`: value.Int, `"é"`: value.String, `[]`: value.List, `["a",""]`: value.List,
		`1.50`: value.Fraction, `9223372036854775808`: value.Fraction, `["a",1]`: value.Other, `{"a":1.0}`: value.Other,
	} {
		if v := read(t, text); v.Kind() != kind || v.String() != text {
			t.Errorf("%s became %s, of kind %d", text, v, v.Kind())
		}
	}
}

func TestHugeNumbersAreRefused(t *testing.T) {
	for _, text := range []string{"1e1001", "1E-1001", "1e99999999999999999999", strings.Repeat("9", 1001)} {
		if err := json.Unmarshal([]byte(text), new(value.Value)); err == nil {
			t.Errorf("%.20s was read", text)
		}
	}
}

func TestEqual(t *testing.T) {
	distinct := []string{`null`, `false`, `true`, `0`, `1`, `1.0`, `1.5`, `""`, `"1"`, `[]`, `[""]`, `[1]`, `{}`}
	for i, a := range distinct {
		for j, b := range distinct {
			if read(t, a).Equal(read(t, b)) != (i == j) {
				t.Errorf("%s against %s", a, b)
			}
		}
	}
	if !read(t, "1.5").Equal(read(t, "15e-1")) {
		t.Error("one number in two spellings differs")
	}
}

func TestArithmeticIsExact(t *testing.T) {
	most, least, one := value.OfInt(math.MaxInt64), value.OfInt(math.MinInt64), value.OfInt(1)
	for want, got := range map[string]value.Value{
		"9223372036854775808":   most.Add(one),
		"9223372036854775807":   most.Add(one).Sub(one),
		"-9223372036854775809":  least.Sub(one),
		"-18446744073709551616": least.Add(least),
		"9223372036854775809":   one.Sub(least),
		"0.3":                   read(t, "0.1").Add(read(t, "0.2")),
		"1":                     one.Add(value.OfInt(0)).Sub(value.OfInt(0)),
		"null":                  one.Add(value.OfBool(true)),
	} {
		if !got.Equal(read(t, want)) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if order, ok := most.Compare(most.Add(one)); order != -1 || !ok {
		t.Errorf("got %d, %v", order, ok)
	}
	if _, ok := one.Compare(value.OfString("1")); ok {
		t.Error("a string was ordered")
	}
}

func TestTextThatIsNotUTF8IsRefused(t *testing.T) {
	for _, into := range []any{new(value.Value), new(value.Object)} {
		if err := json.Unmarshal([]byte("{\"a\xff\":1}"), into); err == nil {
			t.Errorf("it was read as %v", into)
		}
	}
}

// FuzzObject compares decoding with the standard library's, and checks that encoding round-trips.
func FuzzObject(f *testing.F) {
	for _, members := range []string{
		``, `"a":0,"b":10,"c":true,"d":false,"e":null,"f":"é<","g":[],"h":["]",""]`, `"a":01`, `"a":1.0`, `"a":-1`, `"a":1,`, `,"a":1`,
		`"a":9223372036854775808`, `"a":["x",]`, `"a":["x""y"]`, `"\n":"\u0000\""`, "\"a\":\"\t\"", `"a":[1]`, `"a":1}`, `"a":tru`, `"a":["x`,
		`"a":["x", 1, {"c":1, "b":"<"}, "y"]`, `"a":[null,"x"]`, `"a":1,"a":2`,
	} {
		f.Add([]byte("{" + members + "}"))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var got, again value.Object
		var members map[string]jsontext.Value
		err, wantErr := json.Unmarshal(data, &got), json.Unmarshal(data, &members)
		if err != nil && wantErr == nil && !strings.Contains(err.Error(), "too large") || err == nil && wantErr != nil {
			t.Fatalf("got %v, want %v", err, wantErr)
		}
		if err != nil {
			return
		}
		written, _ := got.MarshalJSON()
		if err := json.Unmarshal(written, &again); err != nil || len(again) != len(members) {
			t.Fatalf("wrote %s: %v", written, err)
		}
		for name, want := range members {
			have := jsontext.Value(got[name].String())
			if errors.Join(have.Canonicalize(), want.Canonicalize()) != nil || string(have) != string(want) || !again[name].Equal(got[name]) {
				t.Fatalf("%q is %s, then %s, want %s", name, have, again[name], want)
			}
		}
	})
}
