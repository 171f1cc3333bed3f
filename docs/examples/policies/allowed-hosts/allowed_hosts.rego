# METADATA
# title: Only these hosts
# description: Code may connect only to the hosts that data.yaml lists. A host that is not known in full is refused too.
# custom:
#   help: Spell the host out in the URL, or add it to data.yaml.
package gate.rules["allowed-hosts"]

deny contains {"message": sprintf("connects to %s", [connection.host]), "at": connection.at} if {
	some connection in input.connections.connect
	connection.known
	not is_listed(connection.host)
}

deny contains {"message": "connects to a host that is not known until run time", "at": connection.at} if {
	some connection in input.connections.connect
	not connection.known
}

is_listed(host) if {
	# regal ignore:unresolved-reference
	some pattern in data.company.hosts
	glob.match(pattern, ["."], host)
}
