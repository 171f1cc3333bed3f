# Reads one kind of fact in place of another.
package main

warn contains "a method named open or read" if {
	reads with input.calls as input.methods
}

reads if input.calls.open

reads if input.calls.read
