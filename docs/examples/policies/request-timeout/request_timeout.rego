# METADATA
# title: Requests need a timeout
# description: Without one, requests waits for ever on a server that does not answer.
# custom:
#   help: Pass timeout=, in seconds.
package gate.rules["request-timeout"]

import data.gate.lib

owners := {"requests", "requests.Session"}

verbs := {"delete", "get", "head", "options", "patch", "post", "put", "request"}

deny contains lib.finding(call, "%s has no timeout") if {
	some owner in owners
	some verb in verbs
	some call in input.calls[concat(".", [owner, verb])]
	not has_timeout(call)
}

has_timeout(call) if call.keywords.timeout.kind != "none"
