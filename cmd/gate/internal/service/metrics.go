package service

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/gate/gate/cmd/gate/internal/service/alert"
	"github.com/gate/gate/gate"
)

// metrics takes its labels only from fixed sets and from names that the operator chose.
type metrics struct {
	registry *prometheus.Registry

	verdicts, findings, runs, cpu, alerts, kills *prometheus.CounterVec

	traffic             trafficMetrics
	storageErrors       prometheus.Counter
	duration, queueWait prometheus.Histogram
}

func newMetrics(s *Service) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	factory := promauto.With(registry)
	registerGauges(factory, s)
	counters := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	histogram := func(name, help string) prometheus.Histogram {
		buckets := []float64{.01, .03, .1, .3, 1, 3, 10, 30, 100, 300}
		return factory.NewHistogram(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets})
	}
	return &metrics{
		registry: registry,
		traffic:  newTrafficMetrics(counters),
		verdicts: counters("gate_verdicts_total", "Verdicts on checks, runs and REPL steps.", "user", "action", "verdict"),
		findings: counters("gate_findings_total", "Findings, by rule.", "rule", "level"),
		runs:     counters("gate_runs_total", "Runs and REPL steps, by how they ended.", "user", "status"),
		cpu:      counters("gate_cpu_seconds_total", "CPU time used by users' code.", "user"),
		alerts:   counters("gate_alerts_total", "Jumps above a user's own recent level.", "user", "signal"),
		kills:    counters("gate_kills_total", "Uses of the kill switch.", "scope"),
		storageErrors: factory.NewCounter(prometheus.CounterOpts{
			Name: "gate_storage_errors_total", Help: "Failures to write the audit log, a quota or a switch.",
		}),
		duration:  histogram("gate_run_duration_seconds", "Wall time of runs and REPL steps."),
		queueWait: histogram("gate_queue_wait_seconds", "Time from the verdict to admission."),
	}
}

func registerGauges(factory promauto.Factory, s *Service) {
	gauge := func(name, help string, value func() int64) {
		factory.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(value()) })
	}
	gauge("gate_runs_running", "Runs and REPL steps under way.", func() (running int64) {
		for _, j := range s.jobs.list() {
			running += count(j.running())
		}
		return running
	})
	gauge("gate_runs_queued", "Runs and REPL steps that wait for admission.", func() int64 {
		_, waiting := s.queue.Load()
		return int64(waiting)
	})
	gauge("gate_memory_reserved_bytes", "RAM set aside for runs and held by idle REPLs.", func() int64 {
		reserved, _ := s.queue.Load()
		return reserved
	})
	gauge("gate_memory_budget_bytes", "RAM that may be set aside.", func() int64 { return s.config.MemoryBudget })
	gauge("gate_repls", "Open REPLs.", func() int64 { return int64(s.repls.size()) })
	gauge("gate_paused", "1 while the kill switch has paused admission.", func() int64 { return count(s.jobs.mode() == "paused") })
}

// addUser starts the alert counters at zero; Prometheus sees no increase in a series that begins at one.
func (m *metrics) addUser(user string) {
	for _, signal := range alert.Signals() {
		m.alerts.WithLabelValues(user, string(signal))
	}
}

func (m *metrics) observe(user, action string, result *gate.Result) {
	m.verdicts.WithLabelValues(user, action, string(result.Verdict)).Inc()
	for _, file := range result.Files {
		for _, finding := range file.Findings {
			m.findings.WithLabelValues(finding.Rule, string(finding.Level)).Inc()
		}
	}
	if result.Run != nil {
		m.runs.WithLabelValues(user, string(result.Run.Status)).Inc()
		m.traffic.observe(user, result.Run.Usage.Network)
		m.duration.Observe(result.Run.Usage.WallSeconds)
	}
}

// userGauges reports each user's standing at the moment of a scrape.
func userGauges(s *Service) prometheus.CollectorFunc {
	quota := prometheus.NewDesc("gate_quota_used_ratio", "The used share of a user's quota.", []string{"user", "quota"}, nil)
	suspended := prometheus.NewDesc("gate_user_suspended", "1 while the kill switch has suspended the user.", []string{"user"}, nil)
	return func(out chan<- prometheus.Metric) {
		users, err := s.everyone(nil)
		if err != nil {
			out <- prometheus.NewInvalidMetric(quota, err)
		}
		for _, u := range users {
			for name, ratio := range map[string]float64{
				"cpu":   u.CPUSeconds / u.CPUQuota,
				"bytes": float64(u.Workspace.Bytes) / float64(u.WorkspaceQuota.Bytes),
				"files": float64(u.Workspace.Files) / float64(u.WorkspaceQuota.Files),
			} {
				out <- prometheus.MustNewConstMetric(quota, prometheus.GaugeValue, ratio, u.User, name)
			}
			out <- prometheus.MustNewConstMetric(suspended, prometheus.GaugeValue, float64(count(u.Suspended)), u.User)
		}
	}
}

// Metrics returns the service's metrics, to which a transport may add its own.
func (s *Service) Metrics() *prometheus.Registry { return s.metrics.registry }
