//! Tests that each language gives the same model, and that bad source is harmless.

use super::{Guard, JAVA, KOTLIN, Kind, Language, Node, Tree, WordKind};
use crate::source::FileId;

fn parse(language: &'static Language, source: &str) -> Tree {
    Tree::parse(FileId::default(), source, language)
}

fn first<'a>(tree: &'a Tree, kind: Kind, name: &str) -> Node<'a> {
    let found = tree.root().all(kind).find(|node| node.name() == name);
    found.expect("the source has such a node")
}

/// Each call in the function `run`, followed by its guards.
fn guarded_calls(tree: &Tree) -> Vec<String> {
    let body = first(tree, Kind::Function, "run").body();
    let mut calls = Vec::new();
    for call in body.calls() {
        let mut words = vec![call.name()];
        for guard in call.guards(body) {
            words.push(match guard {
                Guard::Branch { .. } => "branch",
                Guard::ShortCircuit => "short-circuit",
                Guard::Loop(_) => "loop",
                Guard::Catch => "catch",
                Guard::Callback(_) => "callback",
                Guard::PassedTo(call) => call.name(),
            });
        }
        calls.push(words.join(" "));
    }
    calls
}

#[test]
fn calls_come_in_order_with_their_guards() {
    let java = "class A { void run() {
        a().b(); // hidden();
        if (c() && d()) e();
        while (busy) f();
        try { g(); } catch (E error) { h(); }
        switch (mode) { case 1: i(); }
        pool.submit(() -> j(\"hidden()\"));
    } }";
    let kotlin = "fun run() {
        a().b() // hidden()
        if (c() && d()) e()
        while (busy) f()
        try { g() } catch (error: E) { h() }
        when (mode) { 1 -> i() }
        pool.submit { j(\"hidden()\") }
    }";
    let expected = [
        "a",
        "b",
        "c",
        "d short-circuit",
        "e branch",
        "f loop",
        "g",
        "h catch",
        "i branch",
        "submit",
        "j callback submit",
    ];

    assert_eq!(guarded_calls(&parse(&JAVA, java)), expected);
    assert_eq!(guarded_calls(&parse(&KOTLIN, kotlin)), expected);
}

#[test]
fn declarations_look_the_same_in_each_language() {
    let java = "package p; import q.R;
        @Tag(name = \"x\") class A extends B<C> implements q.D {
            @On List<E> run(long millis) { return null; } }";
    let kotlin = "package p\nimport q.R
        @Tag(name = \"x\") class A : B<C>(), q.D { @On fun run(millis: Long): List<E>? = null }";

    for tree in [parse(&JAVA, java), parse(&KOTLIN, kotlin)] {
        let class = first(&tree, Kind::Type, "A");
        let function = first(&tree, Kind::Function, "run");
        let tag = class.annotation("Tag").expect("the class is tagged");
        let parameters: Vec<_> = function.parameters().map(Node::name).collect();

        assert_eq!(tree.first_gap(), None);
        assert!(!tree.root().mentions(&["R"]));
        assert_eq!(class.supertypes().collect::<Vec<_>>(), ["B", "D"]);
        assert_eq!(tag.named_argument("name").and_then(Node::string), Some("x"));
        assert!(function.owner() == Some(class) && function.annotation("On").is_some());
        assert_eq!(function.declared_type().map(Node::name), Some("List"));
        assert_eq!(parameters, ["millis"]);
    }
}

#[test]
fn an_annotated_kotlin_class_is_not_taken_for_an_expression() {
    let source = "@Tag\n@Only(\"a\")\nclass A {\n@On(E::class)\nfun run() { f() }\n}\nclass B\n";
    let tree = parse(&KOTLIN, source);

    assert_eq!(first(&tree, Kind::Type, "A").annotations().count(), 2);
    assert_eq!(first(&tree, Kind::Function, "run").annotations().count(), 1);
}

#[test]
fn a_generic_kotlin_call_with_a_lambda_is_not_read_as_a_comparison() {
    let tree = parse(&KOTLIN, "fun run() {\nListener<Event> { f() }\n}");

    assert_eq!(guarded_calls(&tree), ["Listener", "f callback Listener"]);
}

#[test]
fn an_annotated_kotlin_loop_is_still_read_as_a_loop() {
    let source = "fun run() {\n@Suppress(\"é\")\nfor (i in 0..9) {\nf()\n}\n}";

    assert_eq!(guarded_calls(&parse(&KOTLIN, source)), ["f loop"]);
}

#[test]
fn a_kotlin_string_may_have_two_dollar_signs() {
    let tree = parse(&KOTLIN, "class A(@Value($$\"${b:5}\") val b: Long)");

    assert_eq!(tree.first_gap(), None);
    assert_eq!(tree.root().strings().collect::<Vec<_>>(), ["${b:5}"]);
}

#[test]
fn only_a_name_that_is_set_once_is_a_constant() {
    let source = "class A { long a = (2 + 3) * 1_000L, b = 1, c = 1; void f() { b = 2; c++; } }";
    let tree = parse(&JAVA, source);
    let values = ["a", "b", "c"].map(|name| tree.root().constant(name)?.fold(&|_| None));

    assert_eq!(values, [Some(5000.0), None, None]);
}

#[test]
fn words_leave_out_comments_and_imports() {
    let source = "import a.B /* c\n */\nval d = \"e\\\")${f(\"g\")}\" + '(' // h\n\"\"\"}\"\"\"\"";
    let words: Vec<_> = KOTLIN
        .words(source)
        .map(|word| (word.kind, word.text))
        .collect();

    assert_eq!(KOTLIN.unbalanced_bracket(source), None);
    assert_eq!(
        words,
        [
            (WordKind::Name, "val"),
            (WordKind::Name, "d"),
            (WordKind::String, "e\\\")${f(\"g\")}"),
            (WordKind::String, "("),
            (WordKind::String, "}\""),
        ]
    );
}

#[test]
fn a_file_cut_off_anywhere_gives_only_spans_inside_it() {
    let source =
        "import é.B\n@A(\"\\é\") class C { fun f(a: Int) = g('é', \"\"\"x\"\"\") /* é */ }";
    for (end, _) in source.char_indices() {
        for language in [&JAVA, &KOTLIN] {
            let tree = parse(language, &source[..end]);
            for node in tree.root().walk() {
                assert!(source[..end].get(node.span().range()).is_some());
            }
        }
    }
}

#[test]
fn an_unclosed_bracket_is_a_gap() {
    let tree = parse(&JAVA, "class A { void f() {");

    assert_eq!(tree.first_gap().map(|gap| gap.start), Some(19));
    assert_eq!(tree.root().children().count(), 0);
}

#[test]
fn deep_nesting_is_a_gap_and_does_not_overflow_the_stack() {
    let brackets = format!("{}1{}", "(".repeat(20_000), ")".repeat(20_000));
    let chain = format!("a{}", ".b()".repeat(20_000));
    for expression in [brackets, chain] {
        let java = parse(&JAVA, &format!("class A {{ int a = {expression}; }}"));
        let kotlin = parse(&KOTLIN, &format!("val a = {expression}"));

        assert!(java.first_gap().is_some() && kotlin.first_gap().is_some());
    }
}
