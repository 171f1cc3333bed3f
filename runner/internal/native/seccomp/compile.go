//go:build linux && (amd64 || arm64)

// Package seccomp builds the sandbox's system call filter for x86-64 and arm64.
package seccomp

import (
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// Arch is one processor's system call table.
type Arch struct {
	audit uint32
	names []string // by number; "-" where there is none
}

// AMD64 is the table of x86-64.
func AMD64() Arch { return Arch{unix.AUDIT_ARCH_X86_64, strings.Fields(namesAMD64)} }

// ARM64 is the table of arm64.
func ARM64() Arch { return Arch{unix.AUDIT_ARCH_AARCH64, strings.Fields(namesARM64)} }

// Native is this machine's table.
var Native = sync.OnceValue(func() Arch {
	if runtime.GOARCH == "arm64" {
		return ARM64()
	}
	return AMD64()
})

// Name names a system call.
func (a Arch) Name(number int) string {
	if number < 0 || number >= len(a.names) || a.names[number] == "-" {
		return "syscall_" + strconv.Itoa(number)
	}
	return a.names[number]
}

// An Action is what the kernel does with a call.
type Action uint32

// The actions besides [Fail].
const (
	Allow Action = unix.SECCOMP_RET_ALLOW
	// Ask hands the call to the broker, which refuses it by name unless it has a way to serve it.
	Ask  Action = unix.SECCOMP_RET_USER_NOTIF
	kill Action = unix.SECCOMP_RET_KILL_PROCESS
	// pretend reports success and does nothing.
	pretend Action = unix.SECCOMP_RET_ERRNO
)

// Fail refuses a call without reporting it: for calls that healthy programs try and do without.
func Fail(errno unix.Errno) Action { return unix.SECCOMP_RET_ERRNO | Action(errno) }

// A Rule decides one system call: by the first case that matches, or else by Otherwise.
type Rule struct {
	Cases     []Case
	Otherwise Action
}

// A Case matches when all its tests hold.
type Case struct {
	Action Action
	Tests  []Test
}

// A Test looks at the low 32 bits of an argument, which is all that the kernel reads of those tested here.
type Test struct {
	arg    int
	mask   uint32
	values []uint32 // nil means "not zero"
}

// Is holds when the argument is one of the values.
func Is(arg int, values ...uint32) Test { return Test{arg, ^uint32(0), values} }

// HasAny holds when the argument has any of the bits.
func HasAny(arg int, bits uint32) Test { return Test{arg, bits, nil} }

func masked(arg int, mask uint32, values ...uint32) Test { return Test{arg, mask, values} }

// When makes a case.
func When(action Action, tests ...Test) Case { return Case{action, tests} }

// Offsets in struct seccomp_data, and the bit that marks a call of the x32 ABI.
const (
	numberOffset = 0
	archOffset   = 4
	argsOffset   = 16
	x32Bit       = 0x40000000
)

type program = []unix.SockFilter

// span is a run of system call numbers that share their code.
type span struct {
	first uint32
	code  program
}

// Compile turns rules, by system call name, into a filter. Calls with no rule get other, numbers newer than the
// table get ENOSYS, and a foreign ABI kills the process.
func Compile(arch Arch, rules map[string]Rule, other Action) []unix.SockFilter {
	var spans []span
	add := func(number int, rule Rule) {
		if code := rule.compile(); len(spans) == 0 || !slices.Equal(spans[len(spans)-1].code, code) {
			spans = append(spans, span{uint32(number), code})
		}
	}
	for number, name := range arch.names {
		rule, found := rules[name]
		if !found {
			rule.Otherwise = other
		}
		add(number, rule)
	}
	add(len(arch.names), Rule{Otherwise: Fail(unix.ENOSYS)})
	add(x32Bit, Rule{Otherwise: kill})
	add(1<<31, Rule{Otherwise: Fail(unix.ENOSYS)}) // a tracer cancels a call by making its number -1
	head := program{load(archOffset), jump(unix.BPF_JEQ, arch.audit, 1, 0), finish(kill), load(numberOffset)}
	return append(head, search(spans)...)
}

// search finds a span by bisection, which keeps each call, and the kernel's loading of the filter, short.
func search(spans []span) program {
	if len(spans) == 1 {
		return spans[0].code
	}
	middle := len(spans) / 2
	below, above := search(spans[:middle]), search(spans[middle:])
	branch := program{jump(unix.BPF_JGE, spans[middle].first, len(below), 0)}
	if len(below) > 255 { // a conditional jump has only eight bits
		branch = program{jump(unix.BPF_JGE, spans[middle].first, 0, 1), {Code: unix.BPF_JMP | unix.BPF_JA, K: uint32(len(below))}}
	}
	return slices.Concat(branch, below, above)
}

func (r Rule) compile() program {
	var code program
	for _, match := range r.Cases {
		rest := program{finish(match.Action)}
		for _, test := range slices.Backward(match.Tests) {
			rest = append(test.compile(len(rest)), rest...)
		}
		code = append(code, rest...)
	}
	return append(code, finish(r.Otherwise))
}

// compile falls through when the test holds, and skips the next skip instructions when it does not.
func (t Test) compile(skip int) program {
	code := program{load(argsOffset + 8*uint32(t.arg))}
	if t.values == nil {
		return append(code, jump(unix.BPF_JSET, t.mask, 0, skip))
	}
	if t.mask != ^uint32(0) {
		code = append(code, unix.SockFilter{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: t.mask})
	}
	last := len(t.values) - 1
	for i, value := range t.values[:last] {
		code = append(code, jump(unix.BPF_JEQ, value, last-i, 0))
	}
	return append(code, jump(unix.BPF_JEQ, t.values[last], 0, skip))
}

func load(offset uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
}

func jump(condition uint16, value uint32, ifTrue, ifFalse int) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_JMP | condition | unix.BPF_K, K: value, Jt: uint8(ifTrue), Jf: uint8(ifFalse)}
}

func finish(action Action) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: uint32(action)}
}
