# Looks facts up by keys that depend on the input, and uses the built-in helpers.
package gate.rules.scans

import data.gate.lib
import input.attributes

warn contains lib.finding(call, "%s is called") if {
	some name, calls in input.calls
	startswith(name, "os.")
	some call in calls
}

deny contains lib.finding(ref, "%s is from an imported module") if {
	some module in object.keys(input.imports)
	some ref in input.references[module]
	ref.use == "value"
}

warn contains sprintf("%d attributes", [count(attributes)]) if count(attributes) > 2

warn contains sprintf("%d kinds of method", [n]) if {
	some kind in ["methods"]
	n := count(input[kind])
}
