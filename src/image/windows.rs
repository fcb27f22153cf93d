//! Recognises a Windows image. It has no POSIX shell and no signals, so it is outside the model.

use crate::source::Text;
use crate::syntax::image_name::ImageName;

/// What shows in the name or tag of a base that it is built on Windows.
const NAME_MARKS: [&str; 7] = [
    "mcr.microsoft.com/windows/",
    "/windows/server",
    "windowsserver",
    "nanoserver",
    "servercore",
    "-ltsc20",
    "/dotnet/framework/",
];

/// The shells that only Windows has. PowerShell on Linux is called `pwsh`.
const SHELLS: [&str; 2] = ["cmd", "powershell"];

/// The public images whose plain tags, such as `python:3.13`, stand for a Windows build as well.
const BUILT_FOR_BOTH: [&str; 4] = ["eclipse-temurin", "openjdk", "python", "golang"];

/// Whether the tag of an official image may stand for a Windows build as well as a Linux one. A tag
/// that names a Linux distribution never does.
pub(super) fn may_share_tag(image: &str) -> bool {
    let name = ImageName::new(image);
    let mut words = name.tag.unwrap_or("latest").split('-');
    let is_plain = words.all(|word| {
        let is_version = word.starts_with(|first: char| first.is_ascii_digit());
        is_version || matches!(word, "jre" | "jdk" | "latest")
    });
    // The whole repository is compared, since `example.com/python` is somebody else's build.
    is_plain && BUILT_FOR_BOTH.contains(&name.repository())
}

/// Whether the name of an image, in lower case, is that of a Windows one.
pub(super) fn is_image_name(name: &str) -> bool {
    // The registry and the namespace say who publishes an image, and not what it is built on.
    let image = ImageName::new(name);
    let mut words = [image.last_name(), image.tag.unwrap_or("")]
        .into_iter()
        .flat_map(|part| part.split(['-', '_', '.']));

    words.any(|word| word == "windows") || NAME_MARKS.iter().any(|mark| name.contains(mark))
}

/// Whether the command of a SHELL instruction starts a shell of Windows.
pub(super) fn is_shell(command: &[Text]) -> bool {
    let Some(program) = command.first() else {
        return false;
    };
    let program = program.to_ascii_lowercase();
    program.ends_with(".exe") || SHELLS.contains(&program.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_or_a_tag_gives_windows_away() {
        for name in [
            "mcr.microsoft.com/windows/servercore:ltsc2022",
            "mcr.microsoft.com/dotnet/aspnet:8.0-nanoserver-1809",
            "mcr.microsoft.com/dotnet/framework/aspnet:4.8",
            "mcr.microsoft.com/windows:ltsc2019",
            "mcr.microsoft.com/windows/insider:10.0",
            "example.com/mirror/windows/server:ltsc2022",
            "python:3.13-windowsservercore",
            "example.com/base/jre:21-windows",
        ] {
            assert!(is_image_name(name), "{name}");
        }
        assert!(!is_image_name("example.com/windowshopping:1"));
        assert!(!is_image_name("mcr.microsoft.com/dotnet/aspnet:8.0"));
    }

    #[test]
    fn only_a_plain_tag_is_shared_with_windows() {
        assert!(may_share_tag("eclipse-temurin:21-jre"));
        assert!(!may_share_tag("eclipse-temurin:21-jre-jammy"));
        assert!(!may_share_tag("ubuntu:24.04"));
    }

    #[test]
    fn windows_in_the_registry_or_the_namespace_does_not_count() {
        assert!(!is_image_name("example.com/windows-team/alpine"));
        assert!(!is_image_name("windows.example.com:5000/alpine:3"));
    }

    #[test]
    fn a_namesake_of_an_official_image_shares_no_tag_with_windows() {
        assert!(may_share_tag("docker.io/library/python:3"));
        assert!(!may_share_tag("corp.example/python:3"));
        assert!(!may_share_tag("cgr.dev/chainguard/python"));
    }
}
