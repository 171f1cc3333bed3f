//go:build linux

package httpapi

import (
	"slices"
	"strings"
	"testing"
)

func TestDefaultLimitsFitASmallHost(t *testing.T) {
	s := newSite(t)
	args := s.serveArgs("--memory-budget", "900MiB")
	for _, flag := range []string{"--memory", "--tmp"} {
		i := slices.Index(args, flag)
		args = slices.Delete(args, i, i+2)
	}
	s.launch(args)
	s.admin.run("print(1)").printed("1\n")
	s.admin.run("bytearray(600 << 20)").says("the limit is 512 MiB")
	if !strings.Contains(s.log(), `memory="512 MiB" tmp="256 MiB"`) {
		t.Error("the limits were not stated")
	}
}
