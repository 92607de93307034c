# The chart changes this file as it does recording.yaml. Each alert has an entry in docs/runbook.md.
# Critical means that documents are not moving. Every `for` outlasts a restart and a rebalance.
groups:
  - name: crossfoot.health
    rules:
      - alert: CrossfootDown
        expr: sum by (namespace, job) (up{job="crossfoot"}) == 0 or absent(up{job="crossfoot"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of Crossfoot answers.
          description: Prometheus can scrape no replica of {{ $labels.job }}. Documents wait in Kafka.
          runbook: docs/runbook.md#crossfootdown

      - alert: CrossfootRestarting
        # A pod that crashes keeps its address, and so its series. A rollout makes new ones.
        expr: changes(process_start_time_seconds{job="crossfoot"}[30m]) >= 3
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A replica keeps restarting.
          description: "{{ $labels.instance }} has started {{ $value }} times in 30 minutes."
          runbook: docs/runbook.md#crossfootrestarting

      - alert: CrossfootKafkaUnreachable
        expr: time() - min without (stage) (crossfoot_lag_timestamp_seconds{job="crossfoot"}) > 120
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: A replica gets no answer from Kafka.
          description: "{{ $labels.instance }} last learnt its lag {{ $value | humanizeDuration }} ago."
          runbook: docs/runbook.md#crossfootkafkaunreachable

      - alert: CrossfootStalled
        # The second pass waits for the model by design. A restore commits nothing, and is given an hour.
        expr: |
          min_over_time(crossfoot_lag{job="crossfoot", stage!~"second-pass.*"}[5m]) > 0
          and increase(crossfoot_committed_transactions_total{job="crossfoot"}[5m]) == 0
          unless ignoring (stage, state) (
            crossfoot_register_partitions{job="crossfoot", state="restoring"} > 0
            unless crossfoot_register_partitions{job="crossfoot", state="restoring"} offset 1h > 0
          )
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: A stage has work and commits nothing.
          description: The {{ $labels.stage }} stage of {{ $labels.instance }} has not moved for 10 minutes.
          runbook: docs/runbook.md#crossfootstalled

      - alert: CrossfootDatabaseDown
        expr: min by (namespace, job) (crossfoot_database_available{job="crossfoot"}) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The register waits for its database.
          description: Documents wait in Kafka until the database of {{ $labels.job }} answers again.
          runbook: docs/runbook.md#crossfootdatabasedown

      - alert: CrossfootDatabaseBehind
        expr: |
          max by (namespace, job) (
            crossfoot_database_lag_seconds{job="crossfoot"} / crossfoot_books_retention_seconds{job="crossfoot"}
          ) > 0.1 # databaseLagShare
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Records that the database lacks are on their way to expiring.
          description: The oldest has used {{ $value | humanizePercentage }} of the retention of the cases and the journal.
          runbook: docs/runbook.md#crossfootdatabasebehind

      - alert: CrossfootIncident
        # Every replica reports the same incidents. One that stops the service shows as CrossfootDown.
        expr: max by (namespace, job, kind) (crossfoot_incidents{job="crossfoot"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Something happened to the topics, and records may have got no verdict.
          description: "`crossfoot incidents` lists {{ $value }} of the kind {{ $labels.kind }}."
          runbook: docs/runbook.md#crossfootincident

      - alert: CrossfootRecordsFailing
        # The second line is for a replica that has counted a failure by the time of its first scrape.
        expr: |
          sum by (namespace, job, stage) (
            increase(crossfoot_record_failures_total{job="crossfoot"}[2h]) > 0
            or crossfoot_record_failures_total{job="crossfoot"} unless crossfoot_record_failures_total{job="crossfoot"} offset 2h
          ) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Records were rejected for an error in Crossfoot.
          description: The {{ $labels.stage }} stage failed on about {{ $value | humanize }} records in 2 hours.
          runbook: docs/runbook.md#crossfootrecordsfailing

      - alert: CrossfootBacklog
        # A burst that will be gone in an hour is what the topic is for. Batches wait for hours by design.
        expr: |
          job:crossfoot_lag:sum{job="crossfoot", stage!="second-pass-batch"} > 1000 # backlogOffsets
          and predict_linear(job:crossfoot_lag:sum{job="crossfoot"}[15m], 3600) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Work arrives faster than it is cleared.
          description: The {{ $labels.stage }} stage is {{ $value | humanize }} offsets behind, and will not catch up within an hour.
          runbook: docs/runbook.md#crossfootbacklog

      - alert: CrossfootModelUnavailable
        # With nothing waiting, no call is made that could show that the model is back.
        expr: |
          sum by (namespace, job) (
            crossfoot_second_pass_waiting{job="crossfoot"}
            and ignoring (lane) crossfoot_model_available{job="crossfoot"} == 0
          ) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Documents wait for a model that does not answer.
          description: At least {{ $value }} documents will go to review at their deadline unless it comes back.
          runbook: docs/runbook.md#crossfootmodelunavailable

      - alert: CrossfootSecondPassesMissed
        expr: |
          job:crossfoot_outcomes:increase1h{job="crossfoot", check="second_pass_unavailable", outcome="failed"}
            >= 10 # missedSecondPassesMin
          > on (namespace, job, check)
          sum without (outcome) (
            job:crossfoot_outcomes:increase1h{job="crossfoot", check="second_pass_unavailable", outcome!="skipped"}
          ) * 0.05 # missedSecondPassesShare
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Documents go to review for want of a second pass.
          description: About {{ $value | printf "%.0f" }} documents got no usable answer from the model in the last hour.
          runbook: docs/runbook.md#crossfootsecondpassesmissed

      - alert: CrossfootMixedPolicies
        expr: count by (namespace, job) (count by (namespace, job, policy) (crossfoot_policy_info{job="crossfoot"})) > 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Replicas judge by different policies.
          description: "{{ $value }} policies are in force, so a verdict depends on which replica gets the document."
          runbook: docs/runbook.md#crossfootmixedpolicies

  # One supplier's batch stays in the recent hour for 60 minutes, so drift must last longer than that.
  - name: crossfoot.drift-alerts
    rules:
      - alert: CrossfootVerdictDrift
        expr: |
          job:crossfoot_outcomes:drift{job="crossfoot", scope="service"}
          and abs(job:crossfoot_outcomes:drift{job="crossfoot"}) >= 0.03 # driftVerdictShift
        for: 75m
        labels: {severity: warning}
        annotations:
          summary: The mix of verdicts has left its usual range.
          description: >-
            The share of readings that go to {{ $labels.outcome }} is
            {{ $value | humanizePercentage | reReplaceAll "[-%]" "" }} points
            {{ if gt $value 0.0 }}above{{ else }}below{{ end }} its usual range.
          runbook: docs/runbook.md#crossfootverdictdrift

      - alert: CrossfootExtractorDrift
        expr: |
          job:crossfoot_outcomes:drift{job="crossfoot", scope="extractor"}
          and abs(job:crossfoot_outcomes:drift{job="crossfoot"}) >= 0.03 # driftVerdictShift
          unless on (namespace, job, outcome)
          abs(job:crossfoot_outcomes:drift{job="crossfoot", scope="service"}) >= 0.03 # driftVerdictShift
        for: 75m
        labels: {severity: warning}
        annotations:
          summary: One extractor has drifted, though the service as a whole has not.
          description: >-
            The share of readings by {{ $labels.extractor }} that go to {{ $labels.outcome }} is
            {{ $value | humanizePercentage | reReplaceAll "[-%]" "" }} points
            {{ if gt $value 0.0 }}above{{ else }}below{{ end }} its usual range.
          runbook: docs/runbook.md#crossfootextractordrift

      - alert: CrossfootCheckFailing
        expr: |
          job:crossfoot_outcomes:drift{job="crossfoot", scope="check", outcome="failed"} >= 0.05 # driftFailedShift
        for: 75m
        labels: {severity: info}
        annotations:
          summary: A check fails far more often than it used to.
          description: >-
            The share of readings on which {{ $labels.check }} fails is
            {{ $value | humanizePercentage | reReplaceAll "[-%]" "" }} points above its usual range.
          runbook: docs/runbook.md#crossfootcheckfailing

      - alert: CrossfootCheckSkipped
        # What is printed varies by supplier, so one supplier's batch moves skips further than failures.
        expr: |
          job:crossfoot_outcomes:drift{job="crossfoot", scope="check", outcome="skipped"} >= 0.25 # driftSkippedShift
        for: 75m
        labels: {severity: warning}
        annotations:
          summary: A check has stopped running on many documents.
          description: >-
            The share of readings on which {{ $labels.check }} is skipped is
            {{ $value | humanizePercentage | reReplaceAll "[-%]" "" }} points above its usual range.
          runbook: docs/runbook.md#crossfootcheckskipped

  - name: crossfoot.reviews
    rules:
      - alert: CrossfootReviewsTooStrict
        # A bank change or a limit that a person confirms has done its job, so only doubts about the reading count.
        expr: |
          job:crossfoot_unnecessary_doubt:ratio{job="crossfoot"} > 0.7 # unnecessaryReviewShare
          and sum by (namespace, job) (crossfoot_doubts_decided{job="crossfoot"}) >= 50 # unnecessaryReviewMinDecided
        for: 1h
        labels: {severity: info}
        annotations:
          summary: Most reviews change nothing.
          description: Reviewers confirmed {{ $value | humanizePercentage }} of the last 7 days' doubted readings as they stood.
          runbook: docs/runbook.md#crossfootreviewstoostrict

      - alert: CrossfootQueueOld
        expr: |
          time() - min by (namespace, job, kind) (
            crossfoot_queue_oldest_timestamp_seconds{job="crossfoot", kind!="audit"} > 0
          ) > 3600 * 96 # queueAgeHours
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A document has waited too long for a person.
          description: The oldest {{ $labels.kind }} has waited {{ $value | humanizeDuration }}.
          runbook: docs/runbook.md#crossfootqueueold

      - alert: CrossfootErrorsInAccept
        expr: |
          job:crossfoot_error_in_accept:ratio{job="crossfoot"} > 0.02 # errorInAcceptShare
          and sum by (namespace, job) (crossfoot_audits_wrong{job="crossfoot"}) >= 3 # errorInAcceptMinWrong
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Audits find wrong documents among those accepted.
          description: "{{ $value | humanizePercentage }} of the last 30 days' audits were amended or voided."
          runbook: docs/runbook.md#crossfooterrorsinaccept

      - alert: CrossfootLateCorrections
        # Against an average day's bookings, because Monday's corrections belong to more than Sunday's documents.
        expr: |
          sum by (namespace, job) (increase(crossfoot_late_corrections_total{job="crossfoot"}[1d])) >= 5 # lateCorrectionsMin
          > on (namespace, job)
          24 * avg_over_time(job:crossfoot_outcomes:increase1h{job="crossfoot", scope="service", outcome="accept"}[7d:1h])
          * 0.02 # lateCorrectionsShare
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Booked documents are being amended or voided.
          description: About {{ $value | printf "%.0f" }} bookings were amended or voided in the last day.
          runbook: docs/runbook.md#crossfootlatecorrections
