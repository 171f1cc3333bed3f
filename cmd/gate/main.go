// Command gate judges Python by policy and runs what passes in a sandbox.
package main

import (
	"os"

	"github.com/gate/gate/cmd/gate/internal/cli"
)

func main() {
	os.Exit(cli.Main())
}
