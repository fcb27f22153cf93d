//! The steps of a build that change an image's file system.

use std::sync::Arc;

use crate::source::Text;

/// One step of a build that adds files.
#[derive(Clone)]
pub(crate) enum Layer {
    /// One source of a COPY or ADD.
    Copy {
        /// The path within `origin`. It may be a file or a folder, and may hold wildcards.
        from: String,
        to: Destination,
        origin: Origin,
    },
    /// The text of a RUN, with its heredocs. What it adds can only be guessed.
    Run(Arc<str>),
}

/// The place in the image to which something is copied.
#[derive(Clone)]
pub(crate) struct Destination {
    /// An absolute path.
    pub(super) path: String,
    /// Whether `path` is surely a folder. If not, it is whatever the source is.
    pub(super) is_folder: bool,
}

/// The place from which something is copied.
#[derive(Clone)]
pub(crate) enum Origin {
    /// The build context, given as the folders that it may be, likeliest first.
    Context(Arc<[String]>),
    /// An earlier stage of the same Dockerfile, given as its layers.
    Stage(Arc<[Layer]>),
    /// A heredoc, given as its text.
    Heredoc(Text),
    /// Another image, a URL or an archive, whose content is not in the files.
    Elsewhere,
}
