pub mod build;
pub mod context;
pub mod image;
pub mod kubernetes;
pub mod link;
pub mod shell;
pub mod source;
pub mod syntax;
