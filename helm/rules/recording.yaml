# Prometheus loads this file as it is. The chart loads it too: it narrows the job selector to its own release, and
# replaces a number that is followed by "# name" with the value monitoring.rules.thresholds.name.
groups:
  # Replicas are summed before dividing: an average of their ratios would weigh an idle one like a busy one.
  # A ratio of nothing is absent, not zero.
  - name: crossfoot.ratios
    rules:
      - record: job:crossfoot_daily_verdicts:ratio
        expr: |
          sum by (namespace, job, verdict) (crossfoot_daily_verdicts{job="crossfoot"})
          / ignoring (verdict) group_left ()
          (sum by (namespace, job) (crossfoot_daily_verdicts{job="crossfoot"}) > 0)
      - record: job:crossfoot_disagreement:ratio
        expr: |
          sum by (namespace, job) (crossfoot_second_passes_disagreed{job="crossfoot"})
          / (sum by (namespace, job) (crossfoot_second_passes_completed{job="crossfoot"}) > 0)
      - record: job:crossfoot_unnecessary_review:ratio
        expr: |
          sum by (namespace, job) (crossfoot_reviews_unnecessary{job="crossfoot"})
          / (sum by (namespace, job) (crossfoot_reviews_decided{job="crossfoot"}) > 0)
      - record: job:crossfoot_unnecessary_doubt:ratio
        expr: |
          sum by (namespace, job) (crossfoot_doubts_unnecessary{job="crossfoot"})
          / (sum by (namespace, job) (crossfoot_doubts_decided{job="crossfoot"}) > 0)
      - record: job:crossfoot_error_in_accept:ratio
        expr: |
          sum by (namespace, job) (crossfoot_audits_wrong{job="crossfoot"})
          / (sum by (namespace, job) (crossfoot_audits_decided{job="crossfoot"}) > 0)
      - record: job:crossfoot_proven:ratio1d
        expr: |
          sum by (namespace, job, field) (increase(crossfoot_evidence_total{job="crossfoot", level="proven"}[1d]))
          / (sum by (namespace, job, field) (increase(crossfoot_evidence_total{job="crossfoot", level!="absent"}[1d])) > 0)
      - record: job:crossfoot_lag:sum
        expr: sum by (namespace, job, stage) (crossfoot_lag{job="crossfoot"})

  # One test for drift serves three scopes: the verdicts of the service, those of each extractor, and the results of
  # each check. Each rule reads those above it.
  - name: crossfoot.drift
    interval: 1m
    rules:
      - record: job:crossfoot_outcomes:increase1h
        labels: {scope: extractor}
        expr: |
          sum by (namespace, job, extractor, outcome) (label_replace(
            increase(crossfoot_first_verdicts_total{job="crossfoot"}[1h]), "outcome", "$1", "verdict", "(.*)"
          ))
      - record: job:crossfoot_outcomes:increase1h
        labels: {scope: service}
        expr: sum without (extractor) (job:crossfoot_outcomes:increase1h{job="crossfoot", scope="extractor"})
      - record: job:crossfoot_outcomes:increase1h
        labels: {scope: check}
        expr: |
          sum by (namespace, job, check, outcome) (label_replace(
            increase(crossfoot_check_results_total{job="crossfoot"}[1h]), "outcome", "$1", "result", "(.*)"
          ))

      # "Recent" is the last hour where a fifth of the week's hours have 250 readings, else the last 24 whole hours.
      # The third case is for a new installation, until its first whole hour.
      - record: job:crossfoot_outcomes:recent
        expr: |
          (
            job:crossfoot_outcomes:increase1h{job="crossfoot"}
            and ignoring (outcome)
            quantile_over_time(0.8, sum without (outcome) (job:crossfoot_outcomes:increase1h{job="crossfoot"})[7d:1h]) >= 250
          )
          or sum_over_time(job:crossfoot_outcomes:increase1h{job="crossfoot"}[1d:1h])
          or job:crossfoot_outcomes:increase1h{job="crossfoot"}
      - record: job:crossfoot_readings:recent
        expr: sum without (outcome) (job:crossfoot_outcomes:recent{job="crossfoot"})
      - record: job:crossfoot_outcomes:share
        expr: |
          job:crossfoot_outcomes:recent{job="crossfoot", outcome!~"accept|passed"}
          / ignoring (outcome) group_left () (
            job:crossfoot_readings:recent{job="crossfoot"} >= 50 # driftMinReadings
          )

      # The usual range runs from a day's lowest share to its highest, so a batch that comes every night is inside it.
      # Each end is the median of the last seven days, so an incident is not. It takes three days to have a median.
      - record: job:crossfoot_outcomes:usual_high
        expr: |
          quantile_over_time(0.5, max_over_time(job:crossfoot_outcomes:share{job="crossfoot"}[1d:15m])[7d:1d])
          and count_over_time(count_over_time(job:crossfoot_outcomes:share{job="crossfoot"}[1d:15m])[7d:1d]) >= 3
      - record: job:crossfoot_outcomes:usual_low
        expr: |
          quantile_over_time(0.5, min_over_time(job:crossfoot_outcomes:share{job="crossfoot"}[1d:15m])[7d:1d])
          and job:crossfoot_outcomes:usual_high{job="crossfoot"}
      - record: job:crossfoot_outcomes:nearest_usual
        expr: |
          (job:crossfoot_outcomes:usual_high{job="crossfoot"} < job:crossfoot_outcomes:share{job="crossfoot"})
          or (job:crossfoot_outcomes:usual_low{job="crossfoot"} > job:crossfoot_outcomes:share{job="crossfoot"})
          or (job:crossfoot_outcomes:share{job="crossfoot"} and job:crossfoot_outcomes:usual_high{job="crossfoot"})

      # How far the share is outside that range, or 0 if chance explains it. Of n readings, 2 asin(sqrt(share)) has a
      # standard deviation of 1 / sqrt(n) whatever the share is, which makes one bound fit rare and common outcomes.
      # n is capped, because invoices come in suppliers' batches that fare alike: more of them is not more evidence.
      - record: job:crossfoot_outcomes:drift
        expr: |
          (job:crossfoot_outcomes:share{job="crossfoot"} - job:crossfoot_outcomes:nearest_usual{job="crossfoot"})
          * (
            2 * abs(
              asin(sqrt(job:crossfoot_outcomes:share{job="crossfoot"}))
              - asin(sqrt(job:crossfoot_outcomes:nearest_usual{job="crossfoot"}))
            )
            * ignoring (outcome) group_left sqrt(clamp_max(job:crossfoot_readings:recent{job="crossfoot"}, 200))
            >= bool 4 # driftDeviations
          )
