apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: gitlab-runner-hooks
  namespace: gitlab-runner-hooks
spec:
  groups:
    - name: gitlab-runner-hooks
      rules:
        - alert: GitLabRunnerHooksDown
          expr: absent(up{job="gitlab-runner-hooks"} == 1)
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: The hook service is down or not scraped.
            description: Runners keep working, but edits and deletions wait, and tokens are not renewed.

        # Without `reason`, so that a change from one fault to another does not restart the wait.
        - alert: GitLabRunnerNotReady
          expr: max by (kind, object_namespace, name) (gitlab_runner_hooks_object_ready{reason!="ScaledToZero"}) == 0
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: "{{ $labels.kind }} {{ $labels.object_namespace }}/{{ $labels.name }} is not ready."
            description: "See its status: kubectl -n {{ $labels.object_namespace }} describe {{ $labels.kind }} {{ $labels.name }}"

        # The second half catches a runner that a new pod loses before its first scrape.
        - alert: GitLabRunnerLeftBehind
          expr: |
            increase(gitlab_runner_hooks_runners_left_behind_total[1h]) > 0
            or (
              gitlab_runner_hooks_runners_left_behind_total > 0
              unless last_over_time(gitlab_runner_hooks_runners_left_behind_total[1h] offset 1h)
            )
          labels:
            severity: warning
          annotations:
            summary: A runner may have been left behind in GitLab.
            description: Search the log of {{ $labels.pod }} for "left behind", and delete that runner in GitLab.

    - name: gitlab-runner-managers
      rules:
        # After three refusals gitlab-runner stops asking for an hour, so the 403s stop while the fault goes on.
        # The Prometheus Operator sets `endpoint` on every target, so a scrape renames gitlab-runner's own.
        - alert: GitLabRunnerTokenRejected
          expr: |
            sum by (namespace, manager, runner_name) (
              rate(gitlab_runner_worker_feed_failures_total{manager!=""}[5m]) > 0
              and on (namespace, pod, runner)
              gitlab_runner_api_request_statuses_total{exported_endpoint="request_job", status="403"} > 0
            )
          for: 10m
          labels:
            severity: critical
          annotations:
            summary: GitLab rejects the token of {{ $labels.runner_name }} in {{ $labels.namespace }}/{{ $labels.manager }}.
            description: The runner takes no jobs. Replace a token of your own; for a managed runner, see the object's status.

        - alert: GitLabRunnerSaturated
          expr: |
            sum by (namespace, manager) (gitlab_runner_jobs{manager!=""})
            >= sum by (namespace, manager) (gitlab_runner_concurrent{manager!=""})
          for: 30m
          labels:
            severity: warning
          annotations:
            summary: "{{ $labels.namespace }}/{{ $labels.manager }} runs as many jobs as it may."
            description: New jobs queue. Raise concurrent or runner_replicas.

        - alert: GitLabRunnerAtLimit
          expr: |
            sum by (namespace, manager, runner_name) (gitlab_runner_jobs{manager!=""})
            >= sum by (namespace, manager, runner_name) (gitlab_runner_limit{manager!=""} > 0)
          for: 30m
          labels:
            severity: info
          annotations:
            summary: "{{ $labels.runner_name }} in {{ $labels.namespace }}/{{ $labels.manager }} is at its limit."
            description: Its new jobs queue. Raise limit if that is not intended.

        - alert: GitLabRunnerConfigNotLoaded
          expr: sum by (namespace, manager) (increase(gitlab_runner_configuration_loading_error_total{manager!=""}[1h])) > 0
          labels:
            severity: warning
          annotations:
            summary: "{{ $labels.namespace }}/{{ $labels.manager }} could not load a new config.toml."
            description: It runs on the previous one and would not survive a restart. Its log names the key; check extra_config.
