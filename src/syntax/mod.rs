//! Parsers. They keep the place of everything that they read, and know nothing about shutdown.

pub mod dockerfile;
pub mod duration;
mod error;
pub mod image_name;
pub mod properties;
pub mod settings;
pub mod shell;
mod text;
pub mod words;
pub mod xml;
pub mod yaml;

pub use error::{NESTING_LIMIT, SyntaxError};
pub use text::{contains, lines, outside_parentheses, range_of};
