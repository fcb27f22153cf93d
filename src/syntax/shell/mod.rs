//! Parses a shell script into a small tree of statements. Words stay ranges of the text, since what
//! they mean depends on the variables at the time when they are run.

mod lower;
mod tree;

use std::cell::RefCell;

use tree_sitter::{Parser, Tree};

pub(crate) use tree::{
    Block, CaseArm, Command, ForLoop, Form, Operator, Pipeline, Statement, WhileLoop,
};

/// A longer script is not parsed. It is generated, or has an archive appended.
const LENGTH_LIMIT: usize = 1 << 20;

thread_local! {
    /// Each thread reuses one parser, because many scripts are so short that making a parser would
    /// be much of the cost.
    static PARSER: RefCell<Parser> = RefCell::new(bash_parser());
}

fn bash_parser() -> Parser {
    let mut parser = Parser::new();
    // A parser whose grammar did not load gives no tree, which leaves every script opaque.
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok();
    parser
}

/// Parses a script. That never fails: what is not understood becomes [`Form::Opaque`].
pub(crate) fn parse(text: &str) -> Block {
    match concrete_tree(text) {
        Some(tree) if !tree.root_node().is_error() => lower::script(tree.root_node(), text),
        _ => tree::block_of(Form::Opaque, 0..text.len()),
    }
}

/// Returns tree-sitter's tree for a script, unless the script is too long to be worth parsing.
fn concrete_tree(text: &str) -> Option<Tree> {
    if text.len() > LENGTH_LIMIT {
        return None;
    }
    PARSER.with_borrow_mut(|parser| parser.parse(text, None))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pipe_binds_tighter_than_and() {
        let block = parse("a && X=1 b > f 2>&1 arg | tee x & c");

        assert!(block[0].background);
        let [first, second] = &block[0].pipelines[..] else {
            panic!("expected two pipelines in {block:?}");
        };
        assert_eq!(first.commands.len(), 1);
        assert_eq!(second.commands.len(), 2);

        let redirected = &second.commands[0];
        assert!(redirected.redirected);
        assert!(matches!(&redirected.form, Form::Simple { words, .. } if words.len() == 2));
    }

    #[test]
    fn deep_nesting_does_not_overflow_the_stack() {
        let depth = 20_000;
        let script = format!("{}a{}", "if x; then ".repeat(depth), "; fi".repeat(depth));

        assert_eq!(parse(&script).len(), 1);
    }
}
