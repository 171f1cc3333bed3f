// Package prestart lets a short-lived program start its first sandbox while Go is still initialising its other
// packages. For that it imports next to nothing, and so must the package that calls it from init.
package prestart

// Sandbox begins the part of the next runner.Start that depends on no Spec. Call it from init only.
// What is not used ends with the program.
func Sandbox() { sandbox() }
