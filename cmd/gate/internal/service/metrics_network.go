package service

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/gate/gate/gate"
)

// trafficMetrics names a host by the entry of the operator's list that covers it, never by what users' code asked for.
type trafficMetrics struct{ connections, refusals, bytes *prometheus.CounterVec }

func newTrafficMetrics(counters func(name, help string, labels ...string) *prometheus.CounterVec) trafficMetrics {
	return trafficMetrics{
		connections: counters("gate_network_connections_total", "Connections to named hosts.", "user", "host"),
		refusals:    counters("gate_network_refusals_total", "Lookups and connections that the sandbox refused.", "user", "host"),
		bytes:       counters("gate_network_bytes_total", "Traffic to and from named hosts.", "user", "host", "direction"),
	}
}

func (m trafficMetrics) observe(user string, usage *gate.NetworkUsage) {
	if usage == nil {
		return
	}
	add := func(host string, connections, refusals int, sent, received int64) {
		m.connections.WithLabelValues(user, host).Add(float64(connections))
		m.refusals.WithLabelValues(user, host).Add(float64(refusals))
		m.bytes.WithLabelValues(user, host, "sent").Add(float64(sent))
		m.bytes.WithLabelValues(user, host, "received").Add(float64(received))
	}
	rest := usage.Counts
	for _, host := range usage.Hosts {
		if host.Grant != "" {
			add(host.Grant, host.Connections, host.Refusals, host.BytesSent, host.BytesReceived)
			rest.Connections, rest.Refusals = rest.Connections-host.Connections, rest.Refusals-host.Refusals
			rest.BytesSent, rest.BytesReceived = rest.BytesSent-host.BytesSent, rest.BytesReceived-host.BytesReceived
		}
	}
	add("", rest.Connections, rest.Refusals, rest.BytesSent, rest.BytesReceived)
}
