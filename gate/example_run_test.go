//go:build linux

package gate_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"

	"github.com/gate/gate/gate"
)

func ExampleGate_Run() {
	g, err := gate.New(gate.Options{Run: gate.RunOptions{Prelude: "from statistics import mean"}})
	if err != nil {
		log.Fatal(err)
	}
	defer g.Close()

	result, err := g.Run(context.Background(), gate.Request{
		Code:   "print(len(prices), 'prices')\nmean(prices)",
		Inputs: map[string]json.RawMessage{"prices": []byte("[3, 4, 8]")},
	})
	if err != nil {
		log.Fatal(err)
	}
	if result.Run == nil { // denied
		log.Fatal(result.Feedback)
	}
	fmt.Print(result.Run.Stdout)
	fmt.Println(result.Verdict, result.Run.Status, string(result.Run.Value))
	// Output:
	// 3 prices
	// allow exited 5
}

func ExampleREPL() {
	g, err := gate.New(gate.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer g.Close()
	repl, err := g.NewREPL(gate.REPLOptions{})
	if err != nil {
		log.Fatal(err)
	}
	defer repl.Close()

	for _, code := range []string{"import os as o", "o.system('ls')", "o.path.basename('/a/b')"} {
		result, err := repl.Run(context.Background(), gate.Request{Code: code})
		if err != nil {
			log.Fatal(err)
		}
		if result.Run == nil {
			fmt.Println("denied by", result.Files[0].Findings[0].Rule)
		} else if result.Run.Value != nil {
			fmt.Println(result.Run.ValueRepr)
		}
	}
	// Output:
	// denied by process-spawn
	// 'b'
}

func ExampleGate_Check() {
	g, err := gate.New(gate.Options{})
	if err != nil {
		log.Fatal(err)
	}
	result, err := g.Check(context.Background(), gate.Source{Path: "a.py", Code: []byte("table = [0] * 10**9")})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Verdict, result.Files[0].Findings[0].Rule)
	// Output: deny large-allocation
}
