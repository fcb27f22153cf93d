"""The repositories that are timed."""

import subprocess
from collections.abc import Iterable
from pathlib import Path

from fleet import Service
from service_files import configmap, deployment, java_sources, k8s_service, render

Files = dict[str, str]


def repository(root: Path, parts: Iterable[Files]) -> Path:
    for files in parts:
        for relative, text in files.items():
            (root / relative).parent.mkdir(parents=True, exist_ok=True)
            (root / relative).write_text(text)
    subprocess.run(["git", "init", "--quiet", "--template=", root], check=True)
    return root


def manifests(service: Service) -> str:
    return "".join(f"---\n{part(service)}" for part in (deployment, k8s_service, configmap))


def sources(service: Service) -> Files:
    return {path: text for path, text in render(service).items() if not path.startswith("k8s/")}


def with_overlays(service: Service, count: int) -> Files:
    files = render(service)
    base = f"k8s/{service.name}"
    files[f"{base}/kustomization.yaml"] = "resources: [deployment.yaml, service.yaml, configmap.yaml]\n"
    for index in range(count):
        folder = f"overlays/stage{index}/{service.name}"
        files[f"{folder}/kustomization.yaml"] = f"""\
resources: [../../../{base}]
namespace: stage{index}
labels: [{{pairs: {{stage: s{index}}}, includeSelectors: true}}]
images: [{{name: registry.example.com/{service.team}/{service.name}, newTag: build-{index}}}]
replicas: [{{name: {service.name}, count: {index + 2}}}]
patches: [{{path: grace.yaml}}]
"""
        files[f"{folder}/grace.yaml"] = f"""\
apiVersion: apps/v1
kind: Deployment
metadata: {{name: {service.name}, namespace: {service.team}}}
spec:
  template:
    spec:
      terminationGracePeriodSeconds: {90 + index}
      containers:
        - name: app
          env: [{{name: STAGE, value: s{index}}}]
"""
    return files


def as_chart(service: Service) -> Files:
    template = manifests(service).replace(f":{service.version}\n", ":{{ .Values.tag }}\n")
    template = template.replace(f"replicas: {service.replicas}", "replicas: {{ .Values.replicas }}")
    folder = f"charts/{service.name}"
    return sources(service) | {
        f"{folder}/Chart.yaml": f"apiVersion: v2\nname: {service.name}\nversion: 1.0.0\n",
        f"{folder}/values.yaml": f"tag: {service.version}\nreplicas: {service.replicas}\n",
        f"{folder}/templates/all.yaml": template,
    }


def with_many_sources(service: Service, count: int) -> Files:
    """Every fiftieth class has shutdown code, which has to be scanned."""
    plain = java_sources(service)["ItemController.java"]
    head, body = plain.removesuffix("}\n").split("    @GetMapping")
    methods = "".join(f"    @GetMapping{body}".replace("list(", f"list{n}(") for n in range(20))
    hook = "    @PreDestroy\n    void close() throws Exception { Thread.sleep(10); }\n"
    folder = f"services/{service.name}/src/main/java"
    return render(service) | {
        f"{folder}/part{index // 25}/Item{index}.java": (
            head.replace("ItemController", f"Item{index}")
            + methods
            + (hook if index % 50 == 0 else "")
            + "}\n"
        )
        for index in range(count)
    }
