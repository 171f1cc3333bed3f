# Prometheus alert rules for `gate serve`, scraped as the job "gate".
groups:
  - name: gate
    rules:
      - alert: GateDown
        expr: up{job="gate"} == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "gate on {{ $labels.instance }} does not answer"}
      - alert: GateCannotWrite
        expr: increase(gate_storage_errors_total[5m]) > 0
        labels: {severity: critical}
        annotations: {summary: "gate cannot write its audit log or state; look at the disk"}
      - alert: GateFailing
        expr: sum by (instance) (rate(gate_requests_total{code="500"}[5m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "gate answers 500; its log has the cause"}
      - alert: GateUserJump
        expr: increase(gate_alerts_total[10m]) > 0
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.signal }} of {{ $labels.user }} jumped above their usual level"}
      - alert: GateQueueSlow
        expr: histogram_quantile(0.9, rate(gate_queue_wait_seconds_bucket[10m])) > 10
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "a tenth of runs wait over 10 s for RAM; lower the limits or add RAM"}
      - alert: GateQuotaNearlyUsed
        expr: gate_quota_used_ratio > 0.9
        for: 5m
        labels: {severity: info}
        annotations: {summary: "{{ $labels.user }} has used 90% of the {{ $labels.quota }} quota"}
      - alert: GateLeftPaused
        expr: gate_paused == 1
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "the kill switch has kept admission paused for 30 minutes"}
