package rego

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/util"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// documents is the part of data that comes from files.
type documents map[string]any

// add merges a data file in as OPA does: objects are joined, and anything else may be given only once.
func (d documents) add(f file) error {
	value, err := decodeData(f)
	if err != nil {
		return fmt.Errorf("%s: %w", f.name, err)
	}
	if value == nil && !strings.EqualFold(filepath.Ext(f.name), ".json") {
		return nil // YAML that holds only comments
	}
	for _, folder := range slices.Backward(f.under) {
		value = map[string]any{folder: value}
	}
	object, ok := value.(map[string]any)
	if !ok {
		return fmt.Errorf("%s: data at the top must be an object; put the value under a key, or the file in a subfolder of the policy", f.name)
	}
	if conflict := merge(d, object); conflict != "" {
		return fmt.Errorf("%s: another file has already given data.%s", f.name, conflict)
	}
	return nil
}

func decodeData(f file) (value any, err error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), f.text)
	if err != nil {
		return nil, err
	}
	if !strings.EqualFold(filepath.Ext(f.name), ".json") {
		err = util.Unmarshal(text, &value)
		return value, err
	}
	err = json.Unmarshal(text, new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("line %d: %w", 1+bytes.Count(text[:syntax.Offset], []byte("\n")), err)
	}
	err = util.UnmarshalJSON(text, &value)
	return value, err
}

// merge returns the dotted path at which the two conflict, or "".
func merge(into, from map[string]any) string {
	for _, key := range slices.Sorted(maps.Keys(from)) {
		if _, present := into[key]; !present {
			into[key] = from[key]
			continue
		}
		inner, isObject := into[key].(map[string]any)
		more, alsoObject := from[key].(map[string]any)
		if !isObject || !alsoObject {
			return cmp.Or(key, `""`)
		}
		if conflict := merge(inner, more); conflict != "" {
			return key + "." + conflict
		}
	}
	return ""
}

// checkConflicts refuses data that stands where a rule does.
func (d documents) checkConflicts(compiler *ast.Compiler) error {
	conflicts := ast.CheckPathConflicts(compiler, func(path []string) (bool, error) {
		var value any = map[string]any(d)
		for _, key := range path {
			object, isObject := value.(map[string]any)
			if value = object[key]; value == nil {
				return !isObject, nil
			}
		}
		return true, nil
	})
	if len(conflicts) > 0 {
		return regoError(conflicts)
	}
	return nil
}

// mayHold says whether a reference to data leads into a file's content. Only its first name has to be there,
// since a rule may well ask for a key that is absent.
func (d documents) mayHold(ref ast.Ref) bool {
	if len(ref) < 2 {
		return len(d) > 0
	}
	name, isName := ref[1].Value.(ast.String)
	_, present := d[string(name)]
	return present || !isName && len(d) > 0
}
