//go:build linux && (amd64 || arm64)

package seccomp

import "golang.org/x/sys/unix"

// The broker hears of every write through these descriptors. They are below the 1024 that select can take.
const (
	FirstWatched = 960
	WatchedCount = 32
)

// WatchedCalls can write through a descriptor or copy it. Each has the position of that argument.
var WatchedCalls = map[string]int{
	"write": 0, "writev": 0, "pwrite64": 0, "pwritev": 0, "pwritev2": 0, "ftruncate": 0, "sendfile": 0, "splice": 2,
	"copy_file_range": 2, "mmap": 4, "dup": 0, "dup2": 0, "dup3": 0, "fcntl": 0,
}

// IsPlainControl reports whether a call of fcntl reached the broker only because its descriptor is watched.
func IsPlainControl(command, argument uint32) bool {
	return command == unix.F_DUPFD || command == unix.F_DUPFD_CLOEXEC || command == unix.F_SETFL && argument&unix.O_ASYNC == 0
}

func (r ruleSet) watch() {
	for name, argument := range WatchedCalls {
		tests := []Test{masked(argument, ^uint32(WatchedCount-1), FirstWatched)}
		switch name {
		case "mmap":
			tests = append(tests, HasAny(3, unix.MAP_SHARED))
		case "fcntl":
			tests = append(tests, Is(1, unix.F_DUPFD, unix.F_DUPFD_CLOEXEC, unix.F_SETFL))
		}
		r[name] = Rule{append(r[name].Cases, When(Ask, tests...)), r[name].Otherwise}
	}
}
