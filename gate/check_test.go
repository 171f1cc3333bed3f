package gate

import (
	"reflect"
	"testing"
)

func gateWith(t testing.TB, options Options) *Gate {
	t.Helper()
	g, err := New(options)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func TestCheckAllGivesWhatCheckDoes(t *testing.T) {
	g := gateWith(t, Options{})
	sources := []Source{
		{Path: "clean.py", Code: []byte("print(1)\n")},
		{Path: "denied.py", Code: []byte("import os\nos.system('ls')\n")},
		{Path: "waived.py", Code: []byte("eval(input())  # gate: ignore[dynamic-code] a calculator\n"), Waivers: true},
		{Path: "broken.py", Code: []byte("def (\n")},
	}
	all, err := g.CheckAll(t.Context(), sources)
	if err != nil {
		t.Fatal(err)
	}
	for i, verdict := range []Verdict{Allow, Deny, Allow, Deny} {
		alone, err := g.Check(t.Context(), sources[i])
		if err != nil || all[i].Verdict != verdict || !reflect.DeepEqual(all[i], alone) {
			t.Errorf("%s: together %+v, alone %+v, %v", sources[i].Path, all[i], alone, err)
		}
	}
}
