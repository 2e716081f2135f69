package value

import (
	"cmp"
	"fmt"
	"math/big"
	"strconv"
	"strings"
)

func (v Value) isNumber() bool { return v.kind == Int || v.kind == Fraction }

// Compare orders two numbers exactly, as cmp.Compare does. It reports false unless both are numbers.
func (v Value) Compare(w Value) (order int, ok bool) {
	switch {
	case v.kind == Int && w.kind == Int:
		return cmp.Compare(v.n, w.n), true
	case v.isNumber() && w.isNumber():
		return v.rat().Cmp(w.rat()), true
	}
	return 0, false
}

// Add returns the exact sum, which is a Fraction if it passes int64, and null unless both are numbers.
func (v Value) Add(w Value) Value {
	if sum := v.n + w.n; v.kind == Int && w.kind == Int && (sum > v.n) == (w.n > 0) {
		return OfInt(sum)
	}
	return v.applyRational((*big.Rat).Add, w)
}

// Sub returns the exact difference, as Add does the sum.
func (v Value) Sub(w Value) Value {
	if difference := v.n - w.n; v.kind == Int && w.kind == Int && (difference < v.n) == (w.n > 0) {
		return OfInt(difference)
	}
	return v.applyRational((*big.Rat).Sub, w)
}

// Mul returns the exact product, as Add does the sum.
func (v Value) Mul(w Value) Value {
	if v.kind == Int && w.kind == Int && v.n == int64(int32(v.n)) && w.n == int64(int32(w.n)) {
		return OfInt(v.n * w.n)
	}
	return v.applyRational((*big.Rat).Mul, w)
}

func (v Value) applyRational(op func(z, x, y *big.Rat) *big.Rat, w Value) Value {
	if !v.isNumber() || !w.isNumber() {
		return OfNull()
	}
	r := op(new(big.Rat), v.rat(), w.rat())
	if r.IsInt() && r.Num().IsInt64() {
		return OfInt(r.Num().Int64())
	}
	digits, _ := r.FloatPrec()
	return Value{kind: Fraction, text: r.FloatString(digits)}
}

func (v Value) rat() *big.Rat {
	if v.kind == Int {
		return big.NewRat(v.n, 1)
	}
	r, _ := new(big.Rat).SetString(v.text) // ofNumber has checked the text
	return r
}

// maxDigits bounds a number's length and its exponent, so that exact arithmetic on it stays cheap.
const maxDigits = 1000

// IsTooLong reports whether v is a number with more digits than a value that is read from JSON may have.
func (v Value) IsTooLong() bool { return v.kind == Fraction && len(v.text) > maxDigits }

// ofNumber reads a JSON number.
func ofNumber(text string) (Value, error) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return OfInt(n), nil
	}
	exponent := 0
	if _, after, ok := strings.Cut(strings.ToLower(text), "e"); ok {
		exponent, _ = strconv.Atoi(after) // out of range gives the nearest int
	}
	if len(text) > maxDigits || exponent > maxDigits || exponent < -maxDigits {
		return Value{}, fmt.Errorf("the number %.20s is too large: its length and its exponent may be up to %d", text, maxDigits)
	}
	return Value{kind: Fraction, text: text}, nil
}
