package generate

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/gate/gate/gate/internal/policy"
)

type object = map[string]any

// schemaWriter derives a JSON Schema from Go types, and its descriptions from their comments.
type schemaWriter struct {
	comments    map[string]string // by "Type" and "Type.Field"
	definitions object
}

func inputSchema(t *testing.T) []byte {
	w := schemaWriter{comments: map[string]string{}, definitions: object{}}
	sources, _ := filepath.Glob(filepath.Join(root, "analyzer/facts/*.go"))
	for _, path := range append(sources, "../input.go") {
		w.readComments(t, path)
	}
	schema := w.structure(reflect.TypeFor[policy.Input]())
	schema["$schema"] = "http://json-schema.org/draft-07/schema#"
	schema["title"] = "The input of a gate policy"
	schema["definitions"] = w.definitions
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(schema); err != nil {
		t.Fatal(err)
	}
	return []byte(text.String())
}

func (w schemaWriter) readComments(t *testing.T, path string) {
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
	if err != nil {
		t.Fatal(err)
	}
	for _, declaration := range file.Decls {
		general, ok := declaration.(*ast.GenDecl)
		if !ok || general.Tok != token.TYPE {
			continue
		}
		spec := general.Specs[0].(*ast.TypeSpec)
		w.comments[spec.Name.Name] = general.Doc.Text()
		if structure, ok := spec.Type.(*ast.StructType); ok {
			for _, field := range structure.Fields.List {
				for _, name := range field.Names {
					w.comments[spec.Name.Name+"."+name.Name] = field.Doc.Text()
				}
			}
		}
	}
}

func (w schemaWriter) schema(typ reflect.Type) object {
	switch typ.Kind() {
	case reflect.String:
		return object{"type": "string"}
	case reflect.Bool:
		return object{"type": "boolean"}
	case reflect.Int, reflect.Int32, reflect.Int64:
		return object{"type": "integer"}
	case reflect.Float64:
		return object{"type": "number"}
	case reflect.Pointer:
		return w.schema(typ.Elem())
	case reflect.Slice:
		return object{"type": "array", "items": w.schema(typ.Elem())}
	case reflect.Map:
		return object{"type": "object", "additionalProperties": w.schema(typ.Elem())}
	case reflect.Struct:
		w.definitions[typ.Name()] = w.structure(typ)
		return object{"$ref": "#/definitions/" + typ.Name()}
	}
	return object{}
}

func (w schemaWriter) structure(typ reflect.Type) object {
	properties, required := object{}, []string{}
	for _, field := range reflect.VisibleFields(typ) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" || name == "-" {
			continue
		}
		owner := typ
		if len(field.Index) > 1 {
			owner = typ.Field(field.Index[0]).Type
		}
		property := w.schema(field.Type)
		if comment := w.comments[owner.Name()+"."+field.Name]; comment != "" {
			property["description"] = oneLine(strings.Replace(comment, field.Name, name, 1))
		}
		if properties[name] = property; options == "" {
			required = append(required, name)
		}
	}
	// Later versions add fields, so the schema does not forbid others.
	return object{"type": "object", "description": oneLine(w.comments[typ.Name()]), "properties": properties, "required": required}
}

func oneLine(text string) string {
	return strings.Join(strings.Fields(text), " ")
}
