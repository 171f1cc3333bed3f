package report

import (
	"reflect"
	"testing"

	"github.com/gate/gate/analyzer/facts"
)

// Finish sorts by reflection, and relies on this.
func TestEveryFactBeginsWithItsPlace(t *testing.T) {
	for kind := range reflect.TypeFor[facts.Facts]().Fields() {
		list := kind.Type
		if list.Kind() == reflect.Map {
			list = list.Elem()
		}
		if list.Kind() != reflect.Slice || list.Elem().Field(0).Type != reflect.TypeFor[facts.Place]() {
			t.Errorf("%s is not a list of facts that begin with a Place", kind.Name)
		}
	}
}
