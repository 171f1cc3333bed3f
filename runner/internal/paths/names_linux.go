package paths

import "syscall"

// Names lists an open folder from its start.
func Names(dir int) (names []string) {
	_, _ = syscall.Seek(dir, 0, 0)
	var buffer [4 << 10]byte
	for {
		n, _ := syscall.ReadDirent(dir, buffer[:])
		if n <= 0 {
			return names
		}
		_, _, names = syscall.ParseDirent(buffer[:n], -1, names)
	}
}
