package cli_test

import (
	"log"
	"os"
	"testing"
)

// TestMain keeps the tests' runs out of the user's own history.
func TestMain(m *testing.M) {
	state, err := os.MkdirTemp("", "gate-state-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(state)
	os.Setenv("XDG_STATE_HOME", state)
	m.Run()
}
