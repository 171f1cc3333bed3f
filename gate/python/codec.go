// Package python is the folder of the Python client. In Go it only lends gate's driver one of the client's files.
package python

import _ "embed"

// Codec is the module that turns values into JSON and back, so that both ends of a run use the same one.
//
//go:embed gate_client/_values.py
var Codec []byte
