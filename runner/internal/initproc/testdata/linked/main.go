// Command linked is the smallest program that contains all of init.
package main

import "github.com/gate/gate/runner/internal/initproc"

func main() { initproc.Prestart() }
