# For `promtool test rules`. All is well for an hour, and then everything goes wrong.
rule_files: [../../../deploy/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="lentigo"}', values: 1x60 0x60}
      - {series: 'lentigo_oldest_unscored_capture_seconds{clinic="A"}', values: 2x60 60+60x60}
      - {series: 'lentigo_oldest_urgent_case_seconds{clinic="A"}', values: 82000+60x120}
      - {series: 'lentigo_last_report_seconds{clinic="A"}', values: 20x60 60+60x60}
      - {series: 'lentigo_last_report_seconds{clinic="Closed"}', values: 0x120}
      - {series: lentigo_queue_up, values: 1x60 0x60}
      - {series: lentigo_disk_free_bytes, values: 9000000000x60 1000000000x60}
      - {series: 'lentigo_request_seconds_count{status="200"}', values: 0+100x120}
      - {series: 'lentigo_request_seconds_count{status="503"}', values: 0+1x60 60+50x60}
      - {series: 'lentigo_rejected_messages{clinic="A"}', values: 0x60 1x60}
      - {series: 'lentigo_device_concerns{clinic="A",concern="hot"}', values: 0x20 1x10 0x30 1x60}
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[1h])
        eval_time: 60m
        exp_samples: []
      - expr: count(ALERTS{alertstate="firing"})
        eval_time: 110m
        exp_samples: [{labels: "{}", value: 9}]
    alert_rule_test:
      - alertname: CaptureUnscored
        eval_time: 64m
        exp_alerts:
          - exp_labels: {severity: critical, clinic: A}
            exp_annotations:
              summary: A capture of A has had no result for 4m 0s.
              action: Check the workers and the queue, and the fleet page for a device with an unknown model.
