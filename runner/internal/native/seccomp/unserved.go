//go:build linux && (amd64 || arm64)

package seccomp

import "golang.org/x/sys/unix"

// Unserved describes a sandbox that no broker serves, so that the filter must decide each call alone. The program then
// works on a copy, and may do what it likes to whatever it can write.
type Unserved struct {
	// AnyFile is set when a call can safely name any file: read-only mounts guard the host's, or nothing does anyway.
	// Truncating is set when Landlock guards that much at least.
	AnyFile, Truncating bool
	// AnySignal is set when, without a PID namespace, a signal can safely name any process.
	AnySignal bool
	// Program is the id of the first process.
	Program uint32
}

const (
	nameCalls = `open openat creat mkdir mkdirat mknod mknodat symlink symlinkat link linkat unlink unlinkat rmdir
		rename renameat renameat2`
	modeCalls      = `chmod fchmod fchmodat fchmodat2 chown lchown fchown fchownat`
	attributeCalls = `setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr getxattr lgetxattr listxattr llistxattr`
)

// decide replaces every question to the broker.
func (u Unserved) decide(rules ruleSet, p Policy, arch Arch) {
	rules.set(nameCalls+" truncate umask sysinfo execve", Allow)
	rules.set("sched_setaffinity", pretend)
	// Only gVisor would grant a higher priority.
	rules.set("setpriority", Ask, append([]Case{When(Fail(unix.EACCES), HasAny(2, 1<<31))}, rules["setpriority"].Cases...)...)
	if _, decided := rules["bind"]; !decided {
		rules.set("bind", Allow)
	}
	if u.AnyFile {
		rules.set(modeCalls+" utimensat "+attributeCalls, Allow)
	} else {
		u.guardFiles(rules)
	}
	if !p.OwnProcesses {
		rules.set("setsid setpgid", pretend) // so that one signal to the group reaches everything
		rules.set("getpgrp", Allow)
		rules.set(processCalls, Ask, When(Allow, Is(0, 0, u.Program, -u.Program)))
		if u.AnySignal {
			rules.set("kill tkill tgkill", Allow, When(Ask, Is(0, ^uint32(0))))
		}
	}
	for _, name := range arch.names {
		rule, found := rules[name]
		if !found || rule.Otherwise == Ask {
			rule.Otherwise = Fail(Refusal(name))
		}
		rule.Cases = append([]Case(nil), rule.Cases...) // names share theirs
		for i := range rule.Cases {
			if rule.Cases[i].Action == Ask {
				rule.Cases[i].Action = Fail(unix.EPERM)
			}
		}
		rules[name] = rule
	}
}

// guardFiles closes what Landlock leaves open. Copying a file must not fail over its mode or times.
func (u Unserved) guardFiles(rules ruleSet) {
	rules.set(modeCalls, pretend)
	rules.set("utimensat", pretend, When(Ask, Is(2, 0))) // Path.touch creates a file only if this fails
	rules.set(attributeCalls, Fail(unix.EOPNOTSUPP))
	if !u.Truncating {
		rules.set("truncate", Ask)
		for i, name := range []string{"open", "openat"} {
			rules.set(name, Allow, When(Ask, masked(i+1, unix.O_ACCMODE|unix.O_TRUNC, unix.O_TRUNC, unix.O_ACCMODE|unix.O_TRUNC)))
		}
	}
}
