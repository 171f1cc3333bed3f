// Package early starts the sandbox of "gate run" before the heavy packages are initialised. Go initialises a
// package as soon as its imports are, so this one must import neither os nor anything that does.
package early
