//! Recognises a Windows image. It has no POSIX shell and no signals, so it is outside the model.

use crate::source::Text;
use crate::syntax::image_name::ImageName;

/// What shows in the name or tag of a base that it is built on Windows.
const NAME_MARKS: [&str; 5] = [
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

/// Whether a public image may give a Windows host a build of its own. A tag that names a Linux
/// distribution never does.
pub(super) fn may_share_tag(image: &str) -> bool {
    let name = ImageName::new(image);
    let tag = image.strip_prefix(name.written).unwrap_or_default();
    let mut words = tag.split('@').next().unwrap_or_default().split([':', '-']);
    let is_plain = words.all(|word| {
        let is_version = word.starts_with(|first: char| first.is_ascii_digit());
        is_version || matches!(word, "" | "jre" | "jdk" | "latest")
    });
    is_plain && BUILT_FOR_BOTH.contains(&name.last_name())
}

/// Whether the name of an image, in lower case, is that of a Windows one.
pub(super) fn is_image_name(name: &str) -> bool {
    let mut words = name.split(['/', ':', '-', '_', '.']);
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
}
