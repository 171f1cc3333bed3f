package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gate/gate/cmd/gate/internal/textfile"
	"github.com/gate/gate/gate"
)

const maxInputsSize = 64 << 20

// inputFlags holds the JSON values to bind as variables.
type inputFlags struct {
	file  string
	pairs []string
}

func addInputFlags(cmd *cobra.Command) *inputFlags {
	i := &inputFlags{}
	cmd.Flags().StringArrayVar(&i.pairs, "input", nil, "bind a variable, as `NAME=JSON` (repeatable)")
	cmd.Flags().StringVar(&i.file, "inputs", "", "bind each key of the JSON object in `FILE` as a variable")
	return i
}

// request returns one that holds only the inputs.
func (i *inputFlags) request() (request gate.Request, err error) {
	if i.file != "" {
		data, err := textfile.Read(i.file, maxInputsSize)
		if err != nil {
			return request, fmt.Errorf("--inputs: %w", err)
		}
		if request, err = decodeInputs(data); err != nil || request.Inputs == nil {
			reason := "it holds another kind of value"
			if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
				reason = fmt.Sprintf("%v at byte %d", syntax, syntax.Offset)
			}
			return request, fmt.Errorf("--inputs: %s must hold one JSON object: %s", i.file, reason)
		}
	}
	for _, pair := range i.pairs {
		name, value, _ := strings.Cut(pair, "=")
		if !json.Valid(respellFloats([]byte(value), asZero)) {
			return request, fmt.Errorf(`--input %s: expected NAME=JSON, such as n=3 or 'city="Oslo"'`, name)
		}
		key, _ := json.Marshal(name)
		one, err := decodeInputs(fmt.Appendf(nil, "{%s:%s}", key, value))
		if err != nil {
			return request, err
		}
		request = withInputs(one, request)
	}
	return request, nil
}

// withInputs adds to a request those of another's inputs that it lacks.
func withInputs(request, other gate.Request) gate.Request {
	inputs, types := map[string]json.RawMessage{}, map[string]json.RawMessage{}
	maps.Copy(inputs, other.Inputs)
	maps.Copy(types, other.InputTypes)
	for name, value := range request.Inputs {
		inputs[name] = value
		delete(types, name)
	}
	maps.Copy(types, request.InputTypes)
	request.Inputs, request.InputTypes = inputs, types
	return request
}

// decodeInputs reads a JSON object as Python writes it, which is with NaN and Infinity.
func decodeInputs(data []byte) (request gate.Request, err error) {
	var zeroed map[string]json.RawMessage
	if json.Unmarshal(data, &request.Inputs) == nil {
		return request, nil
	} else if err := json.Unmarshal(respellFloats(data, asZero), &zeroed); err != nil {
		return request, err
	}
	err = json.Unmarshal(respellFloats(data, strconv.Quote), &request.Inputs)
	request.InputTypes = map[string]json.RawMessage{}
	for name, value := range request.Inputs {
		if types := floatTypes(anyOf(value), anyOf(zeroed[name])); types != nil {
			request.InputTypes[name], _ = json.Marshal(types)
		}
	}
	return request, err
}

func respellFloats(data []byte, spell func(string) string) []byte {
	textOrFloat := regexp.MustCompile(`"(?:[^"\\]|\\.)*"|NaN|-?Infinity`)
	return textOrFloat.ReplaceAllFunc(data, func(match []byte) []byte {
		if match[0] == '"' {
			return match
		}
		return []byte(spell(string(match)))
	})
}

// asZero keeps the width, and so the place of an error.
func asZero(word string) string { return fmt.Sprintf(" %-*d", len(word)-1, 0) }

func anyOf(valid json.RawMessage) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(valid))
	decoder.UseNumber()
	_ = decoder.Decode(&value)
	return value
}

// floatTypes gives the types, as docs/values.md has them, that mark each text which is a number in zeroed.
func floatTypes(plain, zeroed any) any {
	at := map[string]any{}
	switch plain := plain.(type) {
	case string:
		if plain != zeroed {
			return map[string]string{"type": "float"}
		}
	case []any:
		for i, item := range plain {
			if types := floatTypes(item, zeroed.([]any)[i]); types != nil {
				at[strconv.Itoa(i)] = types
			}
		}
	case map[string]any:
		for key, item := range plain {
			if types := floatTypes(item, zeroed.(map[string]any)[key]); types != nil {
				at[key] = types
			}
		}
	}
	if len(at) == 0 {
		return nil
	}
	return map[string]any{"at": at}
}
