{{- include "gitlab-runner-hooks.controllers" (list . "files/controllers.yaml") }}
{{- include "gitlab-runner-hooks.controllers" (list . "files/decorators.yaml") }}
