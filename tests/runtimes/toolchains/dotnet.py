"""conda-forge's .NET, standing in for Microsoft's images."""

import hashlib
import shutil
import tempfile
from pathlib import Path

from recorder import install
from recorder.image import BaseImage
from recorder.scenario import Scenario

# The SDK and the runtime of each release, by the tag of its image.
VERSIONS = {
    "6.0": ("6.0.428", "6.0.36"),
    "7.0": ("7.0.410", "7.0.20"),
    "8.0": ("8.0.408", "8.0.15"),
    "9.0": ("9.0.203", "9.0.4"),
    "10.0": ("10.0.100", "10.0.0"),
}
ENVIRONMENT = {
    "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
    "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
    "DOTNET_NOLOGO": "1",
}
# These leave no build server running afterwards.
OPTIONS = ("-p:UseSharedCompilation=false", "-nodeReuse:false")


def base_image(scenario: Scenario, cache: Path) -> BaseImage:
    root = dotnet_root(scenario, cache)
    return BaseImage(
        {"dotnet": VERSIONS[release(scenario)][1]},
        path=[root],
        env={
            **ENVIRONMENT,
            "DOTNET_ROOT": str(root),
            "ASPNETCORE_URLS": "http://127.0.0.1:8080",
        },
        layers=[install.debian(cache / "debian", "tini")],
    )


def build(scenario: Scenario, cache: Path, context: Path) -> None:
    """Puts the output of `dotnet publish` into `publish/`. Scenarios with the same code share it."""
    sources = {
        name: text
        for name, text in sorted(scenario.files.items())
        if name.endswith((".cs", ".csproj", ".props"))
    }
    digest = hashlib.sha256(repr(sources).encode()).hexdigest()[:16]
    root = dotnet_root(scenario, cache)

    output = install.once(
        cache / "builds" / digest,
        str(root),
        lambda folder: publish(root, sources, folder),
    )
    shutil.copytree(output, context / "publish")
    for settings in context.glob("appsettings*.json"):
        shutil.copy(settings, context / "publish")


def publish(root: Path, sources: dict[str, str], output: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        app, feed = Path(scratch, "app"), Path(scratch, "feed")
        for name, text in sources.items():
            (app / name).parent.mkdir(parents=True, exist_ok=True)
            (app / name).write_text(text)

        # A folder takes the place of NuGet. It holds only the scenario's own `package/`, if any.
        feed.mkdir()
        options = ["--source", str(feed), *OPTIONS]
        env = {**ENVIRONMENT, "NUGET_PACKAGES": str(Path(scratch, "packages"))}
        if (app / "package").exists():
            package = (app / "package").rename(Path(scratch, "package"))
            install.run([root / "dotnet", "pack", "-o", feed, *options], package, env)
        install.run([root / "dotnet", "publish", "-o", output, *options], app, env)


def release(scenario: Scenario) -> str:
    return scenario.base_image.rpartition(":")[2]


def dotnet_root(scenario: Scenario, cache: Path) -> Path:
    sdk, runtime = VERSIONS[release(scenario)]
    prefix = install.conda(
        cache / sdk, f"dotnet-sdk={sdk}", f"dotnet-aspnetcore={runtime}"
    )
    return prefix / "lib/dotnet"
