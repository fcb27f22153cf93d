pub mod context;
pub mod kubernetes;
pub mod shell;
pub mod source;
pub mod syntax;
