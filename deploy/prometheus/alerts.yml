# Alert rules for Tallygate. Gauges that come from the database are the same on every replica, so they are
# combined with `max`, and counters with `sum`.
groups:
  - name: tallygate-service
    rules:
      - alert: TallygateDown
        expr: up{job="tallygate"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped"
      - alert: TallygateDatabaseDown
        expr: tallygate_database_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot reach its database, so it refuses every call"
      - alert: TallygateWritesSlow
        expr: histogram_quantile(0.99, sum by (instance, le) (rate(tallygate_commit_seconds_bucket[5m]))) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Commits on {{ $labels.instance }} are slow, and each call waits for two"
      - alert: TallygateWritesQueued
        expr: tallygate_writer_queue > 2000
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "Writes pile up on {{ $labels.instance }}"
      - alert: TallygateProviderFailing
        expr: |
          sum by (provider) (rate(tallygate_model_calls_total{status="failed"}[5m]))
            / sum by (provider) (rate(tallygate_model_calls_total[5m])) > 0.2
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over a fifth of the calls to {{ $labels.provider }} fail"

  - name: tallygate-spend
    rules:
      - alert: TallygateNearCap
        expr: max by (tenant, window) (tallygate_spend / (tallygate_spend_cap > 0)) > 0.8
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.tenant }} has spent {{ $value | humanizePercentage }} of its cap for the {{ $labels.window }}"
      - alert: TallygateCapRefusesCalls
        expr: sum by (tenant, reason) (rate(tallygate_refusals_total{reason=~"spend_guard|budget_exceeded"}[5m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Calls of {{ $labels.tenant }} are refused with {{ $labels.reason }}"

  - name: tallygate-security
    rules:
      - alert: TallygateFlowStopsCalls
        expr: |
          sum by (tenant) (increase(tallygate_refusals_total{
            reason=~"tainted_write|unvouched_target|data_leak|injection_suspected|resource_other_tenant"
          }[15m])) > 10
        labels: {severity: warning}
        annotations:
          summary: "Many calls of {{ $labels.tenant }} were stopped for where their data came from"
      - alert: TallygateBadCredentials
        expr: sum(rate(tallygate_refusals_total{action="auth"}[5m])) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "More than one credential a second is turned away"
      - alert: TallygateDrift
        expr: max by (tenant, kind) (tallygate_drifted) > 0
        labels: {severity: warning}
        annotations:
          summary: "A {{ $labels.kind }} of {{ $labels.tenant }} differs from what was approved"
      - alert: TallygateCheckpointOverdue
        expr: |
          max by (tenant) (tallygate_audit_events) > max by (tenant) (tallygate_checkpoint_events)
            and time() - max by (tenant) (tallygate_checkpoint_timestamp_seconds) > 86400
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.tenant }} has new audit events, and no checkpoint from the last day"
      - alert: TallygateAuditShrank
        expr: max by (tenant) (tallygate_audit_events) < max by (tenant) (tallygate_checkpoint_events)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The audit record of {{ $labels.tenant }} is shorter than its last checkpoint"

  - name: tallygate-people
    rules:
      - alert: TallygateOutcomeNeedsPerson
        expr: max by (tenant) (tallygate_unknown_outcomes{state="needs_person"}) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "A write of {{ $labels.tenant }} may or may not have happened"
      - alert: TallygateApprovalsWaiting
        expr: max by (tenant) (tallygate_approvals_waiting) > 0
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "The approvals inbox of {{ $labels.tenant }} has not been empty for an hour"
      - alert: TallygateSwitchSet
        expr: max by (tenant, kind) (tallygate_switches) > 0
        labels: {severity: info}
        annotations:
          summary: "A kill switch ({{ $labels.kind }}) is set for {{ $labels.tenant }}"
      - alert: TallygateAlertsUnanswered
        expr: max by (tenant, kind) (tallygate_alerts_open) > 0
        for: 4h
        labels: {severity: info}
        annotations:
          summary: "Nobody has acknowledged {{ $labels.kind }} for {{ $labels.tenant }}"
