//! Shell scripts as a small tree of statements. Words stay as ranges of the text.

use std::cell::RefCell;
use std::ops::Range;

use tree_sitter::{Node, Parser};

use super::words;

const DEPTH_LIMIT: usize = 64;
const LENGTH_LIMIT: usize = 1 << 20;

pub type Block = Vec<Statement>;

/// Pipelines joined by `&&` and `||`.
#[derive(Debug)]
pub struct Statement {
    pub pipelines: Vec<Pipeline>,
    pub background: bool,
    pub range: Range<usize>,
}

#[derive(Debug)]
pub struct Pipeline {
    /// The status of what precedes it under which it runs: true after `&&`, false after `||`.
    pub runs_after: Option<bool>,
    pub commands: Vec<Command>,
}

#[derive(Debug)]
pub struct Command {
    pub form: Form,
    pub redirected: bool,
    pub range: Range<usize>,
}

#[derive(Debug)]
pub enum Form {
    Simple {
        assignments: Vec<Range<usize>>,
        words: Vec<Range<usize>>,
    },
    Group(Block),
    Subshell(Block),
    Not(Block),
    If {
        condition: Block,
        then: Block,
        otherwise: Block,
    },
    While {
        condition: Block,
        until: bool,
        body: Block,
    },
    /// With no `values`, the number of rounds is not known.
    For {
        variable: Range<usize>,
        values: Option<Vec<Range<usize>>>,
        body: Block,
    },
    Case {
        value: Range<usize>,
        arms: Vec<(Vec<Range<usize>>, Block)>,
    },
    Function {
        name: Range<usize>,
        body: std::rc::Rc<Block>,
    },
    /// Not understood: it may do anything.
    Opaque,
}

thread_local! {
    static PARSER: RefCell<Parser> = RefCell::new({
        let mut parser = Parser::new();
        // A grammar that does not load leaves every script opaque.
        parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok();
        parser
    });
}

pub fn parse(text: &str) -> Block {
    let tree = (text.len() <= LENGTH_LIMIT)
        .then(|| PARSER.with_borrow_mut(|parser| parser.parse(text, None)))
        .flatten();
    match tree {
        Some(tree) if !tree.root_node().is_error() => {
            Lowering { text, depth: 0 }.block(&children(tree.root_node()))
        }
        _ => single(Command {
            form: Form::Opaque,
            redirected: false,
            range: 0..text.len(),
        }),
    }
}

fn single(command: Command) -> Block {
    let range = command.range.clone();
    vec![Statement {
        pipelines: vec![Pipeline {
            runs_after: None,
            commands: vec![command],
        }],
        background: false,
        range,
    }]
}

fn children(node: Node) -> Vec<Node> {
    node.children(&mut node.walk())
        .filter(|child| child.kind() != "comment")
        .collect()
}

fn field(node: Node, name: &str) -> Vec<Range<usize>> {
    node.children_by_field_name(name, &mut node.walk())
        .map(|child| child.byte_range())
        .collect()
}

#[derive(Clone, Copy)]
struct Lowering<'a> {
    text: &'a str,
    depth: usize,
}

impl Lowering<'_> {
    fn block(self, nodes: &[Node]) -> Block {
        let mut block = Block::new();
        for &node in nodes {
            if node.is_named() {
                block.push(
                    Self {
                        depth: self.depth + 1,
                        ..self
                    }
                    .statement(node),
                );
            } else if let Some(last) = block.last_mut().filter(|_| node.kind() == "&") {
                last.background = true;
            }
        }
        block
    }

    /// The grammar binds `a && b > f | c` wrongly, so the chain is flattened and joined afresh.
    fn statement(self, node: Node) -> Statement {
        let mut pipelines = vec![Pipeline {
            runs_after: None,
            commands: Vec::new(),
        }];
        let mut pending = vec![node];
        while let (Some(next), Some(pipeline)) = (pending.pop(), pipelines.last_mut()) {
            match next.kind() {
                "list" | "pipeline" | "redirected_statement" => {
                    pending.extend(children(next).into_iter().rev())
                }
                "&&" | "||" => pipelines.push(Pipeline {
                    runs_after: Some(next.kind() == "&&"),
                    commands: Vec::new(),
                }),
                "file_redirect" | "herestring_redirect" | "heredoc_redirect" => {
                    let Some(command) = pipeline.commands.last_mut() else {
                        continue;
                    };
                    command.redirected = true;
                    if let Form::Simple { words, .. } = &mut command.form {
                        words.extend(field(next, "destination").into_iter().skip(1));
                    }
                    // What follows a heredoc's marker on its line belongs to the chain.
                    let rest = children(next)
                        .into_iter()
                        .skip_while(|part| !matches!(part.kind(), "&&" | "||" | "pipeline"));
                    pending.extend(
                        rest.filter(|part| !part.kind().starts_with("heredoc_"))
                            .collect::<Vec<_>>()
                            .into_iter()
                            .rev(),
                    );
                }
                _ if next.is_named() => pipeline.commands.push(self.command(next)),
                _ => {}
            }
        }
        Statement {
            pipelines,
            background: false,
            range: node.byte_range(),
        }
    }

    fn command(self, node: Node) -> Command {
        let form = if self.depth > DEPTH_LIMIT {
            None
        } else {
            self.form(node)
        };
        let redirected = node.child_by_field_name("redirect").is_some();
        Command {
            form: form.unwrap_or(Form::Opaque),
            redirected,
            range: node.byte_range(),
        }
    }

    fn form(self, node: Node) -> Option<Form> {
        let parts = children(node);
        let body = || Some(self.block(&children(node.child_by_field_name("body")?)));
        let position = |kind: &str| parts.iter().position(|part| part.kind() == kind);
        let of_kind = |kind: &str| {
            parts
                .iter()
                .filter(|part| part.kind() == kind)
                .map(Node::byte_range)
                .collect()
        };
        Some(match node.kind() {
            "command" | "variable_assignments" => {
                let words = field(node, "name")
                    .into_iter()
                    .chain(field(node, "argument"))
                    .collect();
                Form::Simple {
                    assignments: of_kind("variable_assignment"),
                    words,
                }
            }
            "variable_assignment" => Form::Simple {
                assignments: vec![node.byte_range()],
                words: Vec::new(),
            },
            "declaration_command" | "unset_command" => Form::Simple {
                assignments: Vec::new(),
                words: parts.iter().map(Node::byte_range).collect(),
            },
            "test_command" => {
                let start = node.start_byte();
                let words = words::split(&self.text[node.byte_range()]).into_iter();
                Form::Simple {
                    assignments: Vec::new(),
                    words: words
                        .map(|word| start + word.start..start + word.end)
                        .collect(),
                }
            }
            // Arithmetic: a test whose result is not known.
            "compound_statement" if position("((").is_some() => Form::Simple {
                assignments: Vec::new(),
                words: Vec::new(),
            },
            "compound_statement" => Form::Group(self.block(&parts)),
            "subshell" => Form::Subshell(self.block(&parts)),
            "negated_command" => Form::Not(self.block(&parts)),
            "if_statement" => self.conditional(&parts)?,
            "while_statement" => Form::While {
                condition: self.block(&parts[..position("do_group")?]),
                until: position("until").is_some(),
                body: body()?,
            },
            "for_statement" | "c_style_for_statement" => Form::For {
                variable: field(node, "variable").pop().unwrap_or(0..0),
                values: position("in").map(|_| field(node, "value")),
                body: body()?,
            },
            "case_statement" => {
                let arm = |&item: &Node| {
                    let parts = children(item);
                    let close = parts.iter().position(|part| part.kind() == ")")?;
                    Some((field(item, "value"), self.block(&parts[close..])))
                };
                let arms = parts
                    .iter()
                    .filter(|part| part.kind() == "case_item")
                    .map(arm)
                    .collect::<Option<_>>()?;
                Form::Case {
                    value: field(node, "value").pop()?,
                    arms,
                }
            }
            "function_definition" => Form::Function {
                name: field(node, "name").pop()?,
                body: self.block(&[node.child_by_field_name("body")?]).into(),
            },
            _ => return None,
        })
    }

    /// `parts` are those of an `if`, or of an `elif` and the clauses after it.
    fn conditional(self, parts: &[Node]) -> Option<Form> {
        let then = parts.iter().position(|part| part.kind() == "then")?;
        let end = parts
            .iter()
            .position(|part| part.kind().ends_with("_clause"))
            .unwrap_or(parts.len());
        let otherwise = match parts.get(end) {
            Some(&clause) if clause.kind() == "elif_clause" && self.depth < DEPTH_LIMIT => {
                let rest = [&children(clause), &parts[end + 1..]].concat();
                let form = Self {
                    depth: self.depth + 1,
                    ..self
                }
                .conditional(&rest)?;
                single(Command {
                    form,
                    redirected: false,
                    range: clause.byte_range(),
                })
            }
            Some(&clause) if clause.kind() == "else_clause" => self.block(&children(clause)),
            Some(_) => return None,
            None => Block::new(),
        };
        Some(Form::If {
            condition: self.block(&parts[..then]),
            then: self.block(parts.get(then..end)?),
            otherwise,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pipe_binds_tighter_than_and() {
        let block = parse("a && X=1 b > f 2>&1 arg | tee x & c");
        let [first, second] = &block[0].pipelines[..] else {
            panic!("{block:?}")
        };
        assert_eq!(
            (
                first.commands.len(),
                second.commands.len(),
                block[0].background
            ),
            (1, 2, true)
        );
        assert!(
            matches!(&second.commands[0], Command { form: Form::Simple { words, .. }, redirected: true, .. } if words.len() == 2)
        );
    }

    #[test]
    fn deep_nesting_is_opaque_and_no_overflow() {
        assert_eq!(
            parse(&format!(
                "{}a{}",
                "if x; then ".repeat(20_000),
                "; fi".repeat(20_000)
            ))
            .len(),
            1
        );
    }
}
