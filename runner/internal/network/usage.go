package network

// Usage is a program's traffic to named hosts.
type Usage struct {
	Counts
	// Hosts has an entry for each host and port, in the order of first use. It lists a hundred that were reached and
	// a hundred that were refused at most; the totals cover them all.
	Hosts []HostUsage `json:"hosts"`
}

// HostUsage is the traffic to one host and port.
type HostUsage struct {
	// Host is the name or address that the program asked for. Port is left out for a name that was only looked up.
	Host string `json:"host"`
	Port int    `json:"port,omitempty"`
	// Grant is the entry of the list that covers it, if one does.
	Grant string `json:"grant,omitempty"`
	Counts
}

// Counts measures traffic.
type Counts struct {
	Connections   int   `json:"connections"`
	Refusals      int   `json:"refusals"`
	BytesSent     int64 `json:"bytes_sent"`
	BytesReceived int64 `json:"bytes_received"`
}
