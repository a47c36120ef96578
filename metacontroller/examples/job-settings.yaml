# What every job gets: variables, directories, scripts, and config.toml keys that have no field.
apiVersion: gitlab.k8s.alekc.dev/v1beta2
kind: Runner
metadata:
  name: job-settings
spec:
  gitlab_instance_url: https://gitlab.example.com
  authentication:
    token:
      secret_key_ref:
        name: runner-token
  executor_config:
    image: debian:13
  environment:
    - GIT_DEPTH=20
  feature_flags:
    FF_TIMESTAMPS: true
  output_limit: 16384
  clone_url: https://gitlab-internal.example.com
  builds_dir: /builds
  cache_dir: /cache
  shell: bash
  pre_get_sources_script: git config --global http.postBuffer 52428800
  post_get_sources_script: git log -1 --oneline
  pre_build_script: |
    echo "Running on $HOSTNAME"
    umask 022
  post_build_script: df -h /builds
  extra_config: |
    unhealthy_requests_limit = 10

    [custom_build_dir]
    enabled = true
  global_extra_config: |
    connection_max_age = "30m"
