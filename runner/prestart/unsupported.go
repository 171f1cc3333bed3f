//go:build !linux || !(amd64 || arm64)

package prestart

func sandbox() {}
