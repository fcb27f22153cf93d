//! One small model of program source, the same for every language.
//!
//! There are two ways to read a file. [`Language::words`] lists its names and strings, which is
//! cheap and enough to tell whether something is mentioned. [`Tree::parse`] costs about fifty times
//! as much, and gives types, functions, calls and the [`Guard`]s that they stand under. Neither
//! ever shows a comment. Nothing here knows about frameworks or shutdown.
//!
//! A language is one file that maps its tree-sitter grammar onto [`Kind`] and [`Role`]. Statements
//! outside any function are children of the root, and a callback is a [`Kind::Lambda`] among a
//! call's arguments. A keyword that applies to an expression, such as `await`, `go` or `defer`,
//! maps to a [`Kind::Unary`] with that keyword as its operator.

mod calls;
mod constant;
mod csharp;
mod declarations;
mod go;
mod guard;
mod java;
mod javascript;
mod kind;
mod kotlin;
mod language;
mod lexer;
mod lower;
mod python;
mod rust;
mod tree;
mod words;

#[cfg(test)]
mod tests;

pub(crate) use self::csharp::CSHARP;
pub(crate) use self::go::GO;
pub(crate) use self::guard::Guard;
pub(crate) use self::java::JAVA;
pub(crate) use self::javascript::{JAVASCRIPT, TYPESCRIPT};
pub(crate) use self::kind::{Kind, Role};
pub(crate) use self::kotlin::KOTLIN;
pub(crate) use self::language::Language;
pub(crate) use self::lexer::{Word, WordKind};
pub(crate) use self::python::PYTHON;
pub(crate) use self::rust::RUST;
pub(crate) use self::tree::{Node, Tree};
