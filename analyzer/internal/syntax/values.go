package syntax

import (
	"math/big"
	"strconv"
	"strings"
)

// Int64 returns the value of an integer literal, if it fits.
func (n *Num) Int64() (int64, bool) {
	if n.Kind != Int {
		return 0, false
	}
	if len(n.Text) == 1 {
		return int64(n.Text[0] - '0'), true
	}
	// Go's prefixes and underscores are Python's, and a leading 0 is only ever followed by zeros.
	v, err := strconv.ParseInt(n.Text, 0, 64)
	return v, err == nil
}

// bigInt returns the value of an integer literal, and nil for any other.
func (n *Num) bigInt() *big.Int {
	if n.Kind != Int {
		return nil
	}
	text := n.Text
	if len(text) > 2 && text[1]|0x20 == 'o' {
		// math/big reads octal in quadratic time, and binary in linear.
		text = "0b" + strings.NewReplacer(
			"0", "000", "1", "001", "2", "010", "3", "011", "4", "100", "5", "101", "6", "110", "7", "111",
		).Replace(text[2:])
	}
	v, _ := new(big.Int).SetString(text, 0)
	return v
}

// Float64 returns the nearest float, which may be +Inf. For 2j it is 2.
func (n *Num) Float64() float64 {
	if v, ok := n.Int64(); ok {
		return float64(v)
	}
	if n.Kind == Int {
		v, _ := n.bigInt().Float64()
		return v
	}
	// The lexer checked the form, and out of range gives +Inf as in Python.
	v, _ := strconv.ParseFloat(strings.ReplaceAll(strings.TrimRight(n.Text, "jJ"), "_", ""), 64)
	return v
}

// Mangle returns the name that Python uses for name inside the named class:
// __x in class C is _C__x. Outside a class, class is empty.
func Mangle(class, name string) string {
	if !strings.HasPrefix(name, "__") || strings.HasSuffix(name, "__") || strings.Contains(name, ".") {
		return name
	}
	class = strings.TrimLeft(class, "_")
	if class == "" {
		return name
	}
	return "_" + class + name
}

// IsDocstring reports whether s would be a docstring if it came first.
func IsDocstring(s Stmt) bool {
	if s, ok := s.(*ExprStmt); ok {
		_, ok := s.Value.(*Str)
		return ok
	}
	return false
}

// IsLiteral reports whether n is one constant.
func IsLiteral(n Node) bool {
	switch n.(type) {
	case *Str, *Bytes, *Num, *NameConstant:
		return true
	}
	return false
}

// VariableName returns "x" or "self.x" for such an expression, and "" for any other.
func VariableName(e Expr) string {
	switch e := e.(type) {
	case *Name:
		return string(e.Id)
	case *Attribute:
		if owner, ok := e.Value.(*Name); ok {
			return string(owner.Id + "." + e.Attr)
		}
	}
	return ""
}

// IsVariable reports whether e is the same as name, which has a VariableName.
func IsVariable(e, name Expr) bool {
	if attribute, ok := name.(*Attribute); ok {
		other, isAttribute := e.(*Attribute)
		return isAttribute && other.Attr == attribute.Attr && IsVariable(other.Value, attribute.Value)
	}
	other, isName := e.(*Name)
	return isName && string(other.Id) == VariableName(name)
}

// ItemsOf returns the items of a list or tuple that is written out, or else e itself.
func ItemsOf(e Expr) []Expr {
	switch e := e.(type) {
	case *List:
		return e.Elts
	case *Tuple:
		return e.Elts
	}
	return []Expr{e}
}

// NamesIn calls found with each variable that assigning to target binds.
func NamesIn(target Expr, found func(*Name)) {
	switch t := target.(type) {
	case *Name:
		found(t)
	case *Starred:
		NamesIn(t.Value, found)
	case *Tuple, *List:
		for _, item := range ItemsOf(t) {
			NamesIn(item, found)
		}
	}
}
