# Prometheus alert rules, for a scrape job named "lentigo". See docs/monitoring.md.
groups:
  - name: lentigo
    rules:
      # First, because a worker can be alive and idle: only the wait for a result tells.
      - alert: CaptureUnscored
        expr: lentigo_oldest_unscored_capture_seconds > 120
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: A capture of {{ $labels.clinic }} has had no result for {{ $value | humanizeDuration }}.
          action: Check the workers and the queue, and the fleet page for a device with an unknown model.

      - alert: MetricsMissing
        expr: up{job="lentigo"} == 0 or absent(up{job="lentigo"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Lentigo gives no metrics, so no other alert can fire.
          action: If /healthz fails, start the API. If /readyz fails, check the database. Else check the token.

      - alert: DevicesUnheard
        expr: min(lentigo_last_report_seconds > 0) > 180
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No connected device has reported for {{ $value | humanizeDuration }}.
          action: Check the broker and ingest. Devices keep their captures meanwhile.

      - alert: QueueDown
        expr: lentigo_queue_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The task queue does not answer.
          action: Start Redis. Stored captures are queued again by themselves.

      - alert: UrgentCaseOverdue
        expr: lentigo_oldest_urgent_case_seconds > 24 * 3600
        labels: {severity: critical}
        annotations:
          summary: An urgent case of {{ $labels.clinic }} has had no review for {{ $value | humanizeDuration }}.
          action: Tell the clinic. The case is at the top of its worklist.

      - alert: DiskFilling
        expr: lentigo_disk_free_bytes < 2e9
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The disk of the cloud's home has {{ $value | humanize }}B free.
          action: Free some space. A database that cannot write gives no receipts.

      - alert: RequestsFailing
        expr: |
          sum(rate(lentigo_request_seconds_count{status=~"5.."}[10m]))
            / sum(rate(lentigo_request_seconds_count[10m])) > 0.05
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The API fails {{ $value | humanizePercentage }} of its requests.
          action: Its log says where.

      - alert: MessagesSetAside
        expr: lentigo_rejected_messages > 0
        labels: {severity: warning}
        annotations:
          summary: Messages from devices of {{ $labels.clinic }} could not be used.
          action: Read them with `lentigo-cloud rejected list`, then retry or discard each.

      - alert: DevicesNeedAttention
        expr: lentigo_device_concerns > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Devices of {{ $labels.clinic }} have the concern {{ $labels.concern }}.
          action: /fleet?show={{ $labels.concern }} lists them, and says what to do.
