{{/*
Stand-ins for the named templates of the widely used library chart `common` whose meaning is
documented. They give only what bears on a rollout. stand_in.rs cuts this file at its blank lines,
and takes the definitions that a chart lacks.
*/}}

{{- define "common.names.name" -}}
{{ .Values.nameOverride | default .Chart.Name }}
{{- end -}}

{{- define "common.names.fullname" -}}
{{- $parts := list .Release.Name -}}
{{- $name := .Values.nameOverride | default .Chart.Name -}}
{{- if not (contains $name .Release.Name) }}{{ $parts = append $parts $name }}{{ end -}}
{{ .Values.fullnameOverride | default (join "-" $parts) | trunc 63 | trimSuffix "-" }}
{{- end -}}

{{- define "common.names.namespace" -}}
{{ .Values.namespaceOverride | default .Release.Namespace }}
{{- end -}}

{{- define "common.labels.matchLabels" -}}
{{- $chart := .context | default . -}}
{{- $custom := include "common.tplvalues.render" (dict "value" .customLabels "context" $chart) | fromYaml -}}
app.kubernetes.io/name: {{ get $custom "app.kubernetes.io/name" | default $chart.Values.nameOverride | default $chart.Chart.Name | quote }}
app.kubernetes.io/instance: {{ get $custom "app.kubernetes.io/instance" | default $chart.Release.Name | quote }}
{{- end -}}

{{- define "common.labels.standard" -}}
{{- $layers := list .customLabels (include "common.labels.matchLabels" .) -}}
{{ include "common.tplvalues.merge" (dict "values" $layers "context" (.context | default .)) }}
{{- end -}}

{{- define "common.tplvalues.render" -}}
{{- $text := .value -}}
{{- if not (kindIs "string" $text) }}{{ $text = toYaml $text }}{{ end -}}
{{- if not (contains "{{" $text) -}}
{{ $text }}
{{- else if .scope -}}
{{ tpl (print "{{ with $.standInScope }}" $text "{{ end }}") (merge (dict "standInScope" .scope) .context) }}
{{- else -}}
{{ tpl $text .context }}
{{- end -}}
{{- end -}}

{{- define "common.tplvalues.merge" -}}
{{- $merged := dict -}}
{{- range $layer := compact .values -}}
{{- $text := include "common.tplvalues.render" (dict "value" $layer "context" $.context "scope" $.scope) -}}
{{- $merged = merge $merged (fromYaml $text) -}}
{{- end -}}
{{ toYaml $merged }}
{{- end -}}

{{- define "common.images.image" -}}
{{- $image := .imageRoot -}}
{{- $registry := get (.global | default dict) "imageRegistry" | default $image.registry -}}
{{ list $registry $image.repository | compact | join "/" }}
{{- if $image.digest }}@{{ $image.digest }}{{ else }}:{{ $image.tag | default "__UNKNOWN__" }}{{ end -}}
{{- end -}}

{{- define "common.capabilities.kubeVersion" -}}
{{ .Values.kubeVersion | default .Capabilities.KubeVersion.Version }}
{{- end -}}

{{- define "common.ingress.backend" -}}
service:
  name: {{ .serviceName }}
  port: { {{ kindIs "string" .servicePort | ternary "name" "number" }}: {{ .servicePort }} }
{{- end -}}

{{- define "common.ingress.supportsPathType" }}true{{ end -}}

{{- define "common.ingress.supportsIngressClassname" }}true{{ end -}}

{{/* Neither certificates, credentials nor storage classes bear on a rollout. */}}
{{- define "common.ingress.certManagerRequest" }}{{ end -}}

{{- define "common.images.pullSecrets" }}{{ end -}}

{{- define "common.images.renderPullSecrets" }}{{ end -}}

{{- define "common.storage.class" }}{{ end -}}

{{- define "common.secrets.passwords.manage" }}""{{ end -}}

{{- define "common.compatibility.renderSecurityContext" }}{{ toYaml (omit .secContext "enabled") }}{{ end -}}

{{- define "common.capabilities.deployment.apiVersion" }}apps/v1{{ end -}}

{{- define "common.capabilities.statefulset.apiVersion" }}apps/v1{{ end -}}

{{- define "common.capabilities.daemonset.apiVersion" }}apps/v1{{ end -}}

{{- define "common.capabilities.job.apiVersion" }}batch/v1{{ end -}}

{{- define "common.capabilities.cronjob.apiVersion" }}batch/v1{{ end -}}

{{- define "common.capabilities.ingress.apiVersion" }}networking.k8s.io/v1{{ end -}}

{{- define "common.capabilities.networkPolicy.apiVersion" }}networking.k8s.io/v1{{ end -}}

{{- define "common.capabilities.policy.apiVersion" }}policy/v1{{ end -}}

{{- define "common.capabilities.hpa.apiVersion" }}autoscaling/v2{{ end -}}

{{- define "common.capabilities.rbac.apiVersion" }}rbac.authorization.k8s.io/v1{{ end -}}
