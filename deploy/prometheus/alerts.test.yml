# promtool test rules deploy/prometheus/alerts.test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="tallygate",instance="a"}', values: 0x9}
      - {series: 'up{job="tallygate",instance="b"}', values: 1x9}
    alert_rule_test:
      - alertname: TallygateDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: {job: tallygate, instance: a, severity: critical}
            exp_annotations: {summary: "a cannot be scraped"}

  - interval: 1m
    input_series:
      - {series: 'tallygate_database_up{instance="a"}', values: 0x9}
      - {series: 'tallygate_database_up{instance="b"}', values: 1x9}
    alert_rule_test:
      - alertname: TallygateDatabaseDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: {instance: a, severity: critical}
            exp_annotations: {summary: "a cannot reach its database, so it refuses every call"}

  - interval: 1m
    input_series:
      - {series: 'tallygate_commit_seconds_bucket{instance="a",le="0.5"}', values: 0x20}
      - {series: 'tallygate_commit_seconds_bucket{instance="a",le="1.0"}', values: 0+9x20}
      - {series: 'tallygate_commit_seconds_bucket{instance="a",le="+Inf"}', values: 0+9x20}
      - {series: 'tallygate_commit_seconds_bucket{instance="b",le="0.5"}', values: 0+9x20}
      - {series: 'tallygate_commit_seconds_bucket{instance="b",le="1.0"}', values: 0+9x20}
      - {series: 'tallygate_commit_seconds_bucket{instance="b",le="+Inf"}', values: 0+9x20}
    alert_rule_test:
      - alertname: TallygateWritesSlow
        eval_time: 15m
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations: {summary: "Commits on a are slow, and each call waits for two"}

  - interval: 1m
    input_series:
      - {series: 'tallygate_writer_queue{instance="a"}', values: 5000x9}
      - {series: 'tallygate_writer_queue{instance="b"}', values: 0 0 0 0 0 5000}
    alert_rule_test:
      - alertname: TallygateWritesQueued
        eval_time: 5m
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations: {summary: "Writes pile up on a"}

  - interval: 1m
    input_series:
      - {series: 'tallygate_model_calls_total{provider="main",status="ok"}', values: 0+6x20}
      - {series: 'tallygate_model_calls_total{provider="main",status="failed"}', values: 0+4x20}
      - {series: 'tallygate_model_calls_total{provider="spare",status="ok"}', values: 0+9x20}
      - {series: 'tallygate_model_calls_total{provider="spare",status="failed"}', values: 0+1x20}
    alert_rule_test:
      - alertname: TallygateProviderFailing
        eval_time: 15m
        exp_alerts:
          - exp_labels: {provider: main, severity: warning}
            exp_annotations: {summary: "Over a fifth of the calls to main fail"}

  - interval: 1m
    input_series:
      - {series: 'tallygate_spend{tenant="acme",window="month",instance="a"}', values: 90x9}
      - {series: 'tallygate_spend_cap{tenant="acme",window="month",instance="a"}', values: 100x9}
      - {series: 'tallygate_spend{tenant="acme",window="month",instance="b"}', values: 90x9}
      - {series: 'tallygate_spend_cap{tenant="acme",window="month",instance="b"}', values: 100x9}
      - {series: 'tallygate_spend{tenant="lab",window="month",instance="a"}', values: 50x9}
      - {series: 'tallygate_spend_cap{tenant="lab",window="month",instance="a"}', values: 100x9}
      - {series: 'tallygate_spend{tenant="lab",window="month",instance="b"}', values: 50x9}
      - {series: 'tallygate_spend_cap{tenant="lab",window="month",instance="b"}', values: 100x9}
    alert_rule_test:
      - alertname: TallygateNearCap
        eval_time: 5m
        exp_alerts:
          - exp_labels: {tenant: acme, window: month, severity: warning}
            exp_annotations: {summary: "acme has spent 90% of its cap for the month"}

  - interval: 1m
    input_series:
      - {series: 'tallygate_refusals_total{tenant="acme",reason="spend_guard"}', values: 0+1x9}
      - {series: 'tallygate_refusals_total{tenant="lab",reason="rate_limit"}', values: 0+1x9}
    alert_rule_test:
      - alertname: TallygateCapRefusesCalls
        eval_time: 5m
        exp_alerts:
          - exp_labels: {tenant: acme, reason: spend_guard, severity: warning}
            exp_annotations: {summary: "Calls of acme are refused with spend_guard"}

  - interval: 1m
    input_series:
      - {series: 'tallygate_refusals_total{tenant="acme",reason="data_leak"}', values: 0+2x20}
      - {series: 'tallygate_refusals_total{tenant="lab",reason="data_leak"}', values: 500x20}
    alert_rule_test:
      - alertname: TallygateFlowStopsCalls
        eval_time: 15m
        exp_alerts:
          - exp_labels: {tenant: acme, severity: warning}
            exp_annotations: {summary: "Many calls of acme were stopped for where their data came from"}

  - interval: 1m
    input_series:
      - {series: 'tallygate_refusals_total{action="auth"}', values: 0+120x20}
    alert_rule_test:
      - alertname: TallygateBadCredentials
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "More than one credential a second is turned away"}

  - interval: 1m
    input_series:
      - {series: 'tallygate_drifted{tenant="acme",kind="server"}', values: 1x9}
    alert_rule_test:
      - alertname: TallygateDrift
        eval_time: 5m
        exp_alerts:
          - exp_labels: {tenant: acme, kind: server, severity: warning}
            exp_annotations: {summary: "A server of acme differs from what was approved"}

  - interval: 1m
    input_series:
      - {series: 'tallygate_audit_events{tenant="acme"}', values: 9x1600}
      - {series: 'tallygate_checkpoint_events{tenant="acme"}', values: 5x1600}
      - {series: 'tallygate_checkpoint_timestamp_seconds{tenant="acme"}', values: 0x1600}
      - {series: 'tallygate_audit_events{tenant="idle"}', values: 5x1600}
      - {series: 'tallygate_checkpoint_events{tenant="idle"}', values: 5x1600}
      - {series: 'tallygate_checkpoint_timestamp_seconds{tenant="idle"}', values: 0x1600}
      - {series: 'tallygate_audit_events{tenant="lab"}', values: 9x1600}
      - {series: 'tallygate_checkpoint_events{tenant="lab"}', values: 5x1600}
      - {series: 'tallygate_checkpoint_timestamp_seconds{tenant="lab"}', values: 80000x1600}
    alert_rule_test:
      - alertname: TallygateCheckpointOverdue
        eval_time: 26h30m
        exp_alerts:
          - exp_labels: {tenant: acme, severity: warning}
            exp_annotations: {summary: "acme has new audit events, and no checkpoint from the last day"}

  - interval: 1m
    input_series:
      - {series: 'tallygate_audit_events{tenant="acme"}', values: 4x9}
      - {series: 'tallygate_checkpoint_events{tenant="acme"}', values: 5x9}
      - {series: 'tallygate_audit_events{tenant="lab"}', values: 5x9}
      - {series: 'tallygate_checkpoint_events{tenant="lab"}', values: 5x9}
    alert_rule_test:
      - alertname: TallygateAuditShrank
        eval_time: 5m
        exp_alerts:
          - exp_labels: {tenant: acme, severity: critical}
            exp_annotations: {summary: "The audit record of acme is shorter than its last checkpoint"}

  - interval: 1m
    input_series:
      - {series: 'tallygate_unknown_outcomes{tenant="acme",state="needs_person"}', values: 1x9}
      - {series: 'tallygate_unknown_outcomes{tenant="lab",state="outcome_unknown"}', values: 1x9}
    alert_rule_test:
      - alertname: TallygateOutcomeNeedsPerson
        eval_time: 6m
        exp_alerts:
          - exp_labels: {tenant: acme, severity: critical}
            exp_annotations: {summary: "A write of acme may or may not have happened"}

  - interval: 1m
    input_series:
      - {series: 'tallygate_approvals_waiting{tenant="acme"}', values: 2x70}
      - {series: 'tallygate_approvals_waiting{tenant="lab"}', values: 2x30 stale 2x40}
    alert_rule_test:
      - alertname: TallygateApprovalsWaiting
        eval_time: 65m
        exp_alerts:
          - exp_labels: {tenant: acme, severity: info}
            exp_annotations: {summary: "The approvals inbox of acme has not been empty for an hour"}

  - interval: 1m
    input_series:
      - {series: 'tallygate_switches{tenant="acme",kind="writes"}', values: 1x9}
    alert_rule_test:
      - alertname: TallygateSwitchSet
        eval_time: 5m
        exp_alerts:
          - exp_labels: {tenant: acme, kind: writes, severity: info}
            exp_annotations: {summary: "A kill switch (writes) is set for acme"}

  - interval: 1m
    input_series:
      - {series: 'tallygate_alerts_open{tenant="acme",kind="budget.warning"}', values: 1x250}
    alert_rule_test:
      - alertname: TallygateAlertsUnanswered
        eval_time: 245m
        exp_alerts:
          - exp_labels: {tenant: acme, kind: budget.warning, severity: info}
            exp_annotations: {summary: "Nobody has acknowledged budget.warning for acme"}
