//go:build linux && (amd64 || arm64)

package runner

import (
	"os"
	"reflect"
	"sync/atomic"
)

// early is the sandbox that [StartEarly] has launched and no [Start] has taken.
var early atomic.Pointer[sandbox]

func startEarly(spec Spec) (stop func()) {
	var s *sandbox
	if spec, err := prepare(spec); err == nil {
		s, _ = setUp(spec, "")
	}
	early.Swap(s).discard()
	return func() {
		if early.CompareAndSwap(s, nil) {
			s.discard()
		}
	}
}

// takeEarly returns the early sandbox if it is the one that a prepared spec would get.
func takeEarly(spec Spec) *sandbox {
	s := early.Swap(nil)
	if s == nil || s.ended() || !launchAlike(s.spec, spec) || !s.inSameWorkspace() {
		s.discard()
		return nil
	}
	s.spec = spec
	return s
}

// launchAlike compares all but the fields that first matter once the program has been launched.
func launchAlike(a, b Spec) bool {
	if [...]*os.File{a.Stdin, a.Stdout, a.Stderr} != [...]*os.File{b.Stdin, b.Stdout, b.Stderr} {
		return false
	}
	for _, spec := range []*Spec{&a, &b} {
		spec.Protect, spec.MayCommit, spec.MinFreeDisk = nil, nil, 0
	}
	return reflect.DeepEqual(a, b)
}

func (s *sandbox) discard() {
	if s != nil {
		s.jail.Close()
		s.streams.close()
	}
}
