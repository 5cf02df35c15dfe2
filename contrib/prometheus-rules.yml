# Alerting rules for notgreen's metrics. Add this file to `rule_files`.
# They cover every pane. The label `pane` says which one an alarm is in.
groups:
  - name: notgreen
    rules:
      - alert: NotgreenAgentNotAnswering
        expr: notgreen_agent_answering == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.agent }} is not answering on {{ $labels.instance }}"
      - alert: NotgreenFail
        expr: notgreen_alarm{verdict="fail"} == 1
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.subject }}: {{ $labels.state }} on {{ $labels.instance }}"
      # Rows that another row explains have no series, and that row may be only a warning.
      - alert: NotgreenFailByLesserCause
        expr: >-
          notgreen_verdict{verdict="fail"} == 1
          unless ignoring (id, pane, system, subject, state) notgreen_alarm{verdict="fail"}
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "Something fails on {{ $labels.instance }}. Run notgreen there to see its cause."
      - alert: NotgreenUnknown
        expr: notgreen_alarm{verdict="unknown"} == 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.subject }} cannot be read on {{ $labels.instance }}"
      - alert: NotgreenWarn
        expr: notgreen_alarm{verdict="warn"} == 1
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.subject }}: {{ $labels.state }} on {{ $labels.instance }}"
      - alert: NotgreenAlarmsUnlisted
        expr: notgreen_alarms_unlisted > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value }} more alarms on {{ $labels.instance }} have no series of their own"
      - alert: NotgreenNothingToWatch
        expr: sum without (pane, verdict) (notgreen_findings) == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "notgreen finds nothing to check on {{ $labels.instance }}"
      - alert: NotgreenStale
        expr: time() - notgreen_last_read_timestamp_seconds > 600
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "notgreen has stopped reading on {{ $labels.instance }}"
      - alert: NotgreenGone
        expr: >-
          max without (version) (max_over_time(notgreen_build_info[1d]))
          unless max without (version) (notgreen_build_info)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "notgreen's metrics are gone from {{ $labels.instance }}"
