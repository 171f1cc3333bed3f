package backtrack

import "testing"

func always(int) bool { return true }

func TestExponentialPatterns(t *testing.T) {
	for _, pattern := range []string{
		`(a+)+$`, `(a*)*b`, `(a|a)*$`, `(a|aa)+$`, `^(\w+\s?)*$`, `(?:.*,)*x`, `(\d+|\w)+!`, `(x+x+)+y`,
		`(?P<n>[a-c]+)*?d`, `(a{1,30}){1,30}b`, `(.*a){25}`, `([^,]+)*,`, `(\x61+|b)+c`, `(?x) ( a + )+ $`,
	} {
		if !IsExponential(pattern, false, always) {
			t.Errorf("%s is not found exponential", pattern)
		}
	}
}

func TestOrdinaryPatterns(t *testing.T) {
	for _, pattern := range []string{
		`a+b+`, `(ab)+`, `(a|b)*c`, `(a+b)+`, `^[a-z]+(-[a-z]+)*$`, `"(?:[^"\\]|\\.)*"`, `(\d{3})+`, `(\d{1,3}\.){3}\d+`,
		`(\s+\w+)*`, `(a++)+$`, `(?>a+)+$`, `(a+){2}`, `((.{128}){128}){128}`, `[(a+)+]`, `\(a+\)+`, `(a+)+(`, `(\b\w+\b\s*)+`,
		`(\w+(,|$))+`, `(?m)(^;.*$\s)+end`,
	} {
		if IsExponential(pattern, false, always) {
			t.Errorf("%s is found exponential", pattern)
		}
	}
}

func TestTheSearchStopsWithItsBudget(t *testing.T) {
	asked := 0
	IsExponential(`(a+)+$`, false, func(int) bool {
		asked++
		return false
	})
	if asked != 1 {
		t.Errorf("asked %d times after a refusal, want once", asked)
	}
}
