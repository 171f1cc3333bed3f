//go:build linux && (amd64 || arm64)

package runner

import (
	"time"

	"github.com/gate/gate/runner/internal/network"
)

func (s Spec) reach() network.Config {
	return network.Config{Hosts: s.Hosts, Own: s.OwnAddresses, Loopback: s.Loopback, Limits: trafficLimits(s.Limits)}
}

func trafficLimits(limits Limits) network.Limits {
	return network.Limits{Bytes: limits.NetworkBytes, Rate: limits.NetworkRate, Connections: limits.NetworkConnections}
}

// limitTraffic gives the gateway a step's limits.
func (m *monitor) limitTraffic(st *step) {
	if m.jail.Gateway == nil {
		return
	}
	limits := trafficLimits(st.limits)
	limits.Exceeded = func() {
		m.mutex.Lock()
		defer m.mutex.Unlock()
		m.exceed(st, LimitNetworkBytes)
	}
	m.jail.Gateway.SetLimits(limits)
}

// checkTraffic only measures and warns: the gateway holds the limit.
func (m *monitor) checkTraffic(st *step) {
	if m.jail.Gateway != nil {
		st.usage.Network = m.jail.Gateway.Usage()
		m.gauge(st, LimitNetworkBytes, float64(st.usage.Network.BytesSent+st.usage.Network.BytesReceived))
	}
}

// drainTraffic lets the last bytes of a program that ended by itself leave, as the kernel would, within its time.
func (m *monitor) drainTraffic(st *step) {
	if m.jail.Gateway == nil || !st.timed() {
		return
	}
	stopped := func() bool {
		m.mutex.Lock()
		defer m.mutex.Unlock()
		return m.killed || st.hit != ""
	}
	st.undelivered = !m.jail.Gateway.Drain(func() bool { return time.Since(st.began) > st.limits.Timeout || stopped() }) && !stopped()
}

// reportTraffic gives a result its traffic, and a note for each reason that a host was refused.
func (m *monitor) reportTraffic(st *step, result *Result) {
	if m.spec.Network && (len(m.spec.Hosts) > 0 || m.spec.Loopback) {
		result.Advice = append(result.Advice, Advice{Cause: "the whole network is granted, so --allow-host and --allow loopback limit nothing"})
	}
	if m.jail.Gateway == nil {
		return
	}
	var refusals []network.Refusal
	result.Usage.Network, refusals = m.jail.Gateway.Report()
	for _, refusal := range refusals {
		result.Advice = append(result.Advice, Advice{Cause: refusal.Cause, Flag: refusal.Flag})
	}
	if st.undelivered {
		result.Advice = append(result.Advice, Advice{
			Cause: "the program ended before a host had taken all that it sent", Remedy: "wait for the host's answer",
		})
	}
}

func (m *monitor) addTrafficEnforcement(e Enforcement) {
	if m.jail.Gateway == nil {
		return
	}
	e[string(LimitNetworkBytes)], e[string(LimitNetworkConnections)] = Hard, Hard
	if m.step.limits.NetworkRate > 0 {
		e[string(LimitNetworkRate)] = Hard
	}
}
