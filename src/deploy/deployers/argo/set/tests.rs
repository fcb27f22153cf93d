//! Tests of generators and templates, on ApplicationSets in memory.

use proptest::prelude::*;
use proptest::test_runner::TestRunner;

use super::generate;
use crate::context::{Context, Settings};
use crate::deploy::Object;
use crate::deploy::inventory::Inventory;
use crate::source::{Locator, Store, UNKNOWN};
use crate::syntax::yaml;

const FILES: &[(&str, &str)] = &[
    ("/apps/.hidden/config.json", "{}"),
    ("/apps/Big_Shop/config.json", r#"{"team": {"name": "a"}}"#),
    (
        "/apps/till/deep/config.json",
        r#"[{"team": {"name": "b"}}, {"team": {"name": "c"}}]"#,
    ),
    ("/envs/prod/till.yaml", "size: large"),
];

const PROD_SECRET: &str = "kind: Secret\nmetadata: {name: east, labels: {env: prod}}";

/// The names of the Applications of a set, with `?` for what is unknown, and then its problems.
fn outcome(spec: &str, secrets: &[&str]) -> Vec<String> {
    let store = Store::of(FILES);
    let settings = Settings::default();
    let context = Context::new(&store, &settings);
    let parse = |text: &str| {
        let file = store.add("/set.yaml".into(), text.into());
        Object::new(yaml::parse_first(text, &Locator::file(file)).unwrap_or_default())
    };

    let set = parse(&format!("kind: ApplicationSet\nspec: {spec}"));
    let secrets: Vec<Object> = secrets.iter().map(|text| parse(text)).collect();
    let secrets: Vec<&Object> = secrets.iter().collect();
    let mut lines = Vec::new();
    for application in generate(&Inventory::read(&context, None), &set, &secrets) {
        let name = application.node.at("metadata.name").str().unwrap_or("");
        lines.push(name.replace(UNKNOWN, "?"));
    }

    let problems = context.into_problems().into_iter();
    lines.extend(problems.map(|problem| problem.message));
    lines
}

fn spec(options: &str, generator: &str, name: &str) -> String {
    let name = serde_json::Value::from(name);
    format!("{{{options} generators: [{generator}], template: {{metadata: {{name: {name}}}}}}}")
}

fn flat(generator: &str, name: &str) -> Vec<String> {
    outcome(&spec("", generator, name), &[])
}

fn go(generator: &str, name: &str) -> Vec<String> {
    outcome(&spec("goTemplate: true,", generator, name), &[])
}

fn rendered(template: &str) -> String {
    go(
        "list: {elements: [{a: Shop_1, n: '', m: {k: [1, x]}}]}",
        template,
    )
    .concat()
}

#[test]
fn the_flat_form_leaves_other_names_as_they_are() {
    let list = "list: {elements: [{a: x, values: {b: z}}]}";
    assert_eq!(flat(list, "{{ a }}-{{values.b}}-{{c}}"), ["x-z-{{c}}"]);
}

#[test]
fn directories_leave_out_hidden_and_excluded_folders() {
    let git = "git: {directories: [{path: apps/till, exclude: true}, {path: 'apps/*'}]}";
    assert_eq!(
        flat(git, "{{path[0]}} {{path.basenameNormalized}}"),
        ["apps big-shop"]
    );
    assert_eq!(
        go(git, "{{index .path.segments 1}} {{.path.path}}"),
        ["Big_Shop apps/Big_Shop"]
    );
}

#[test]
fn a_star_in_a_file_pattern_crosses_folders_and_a_list_gives_several_sets() {
    let git = "git: {files: [{path: 'apps/[A-z]*/config.json'}], pathParamPrefix: p}";
    let expected = ["a Big_Shop", "b deep", "c deep"];
    assert_eq!(flat(git, "{{team.name}} {{p.path.basename}}"), expected);
    assert_eq!(go(git, "{{.team.name}} {{.p.path.basename}}"), expected);
}

#[test]
fn the_second_child_of_a_matrix_uses_the_first() {
    let matrix = "matrix: {generators: [{list: {elements: [{env: prod}]}}, {git: {\
                  files: [{path: 'envs/{{.env}}/*.yaml'}], values: {v: '{{.env}}-{{.size}}'}}}]}";
    assert_eq!(
        go(matrix, "{{.values.v}} {{.path.filename}}"),
        ["prod-large till.yaml"]
    );
}

#[test]
fn elements_can_come_from_a_file() {
    let matrix = "matrix: {generators: [{list: {elements: [{all: [{a: x}, {a: z}]}]}}, \
                  {list: {elementsYaml: '{{ .all | toJson }}'}}]}";
    assert_eq!(go(matrix, "{{.a}}"), ["x", "z"]);
}

#[test]
fn a_merge_overrides_by_key_and_drops_the_unmatched() {
    let merge = "merge: {mergeKeys: [k], generators: [\
                 {list: {elements: [{k: a, v: low}, {k: b, v: low}]}}, \
                 {list: {elements: [{k: b, v: high}, {k: c, v: high}]}}]}";
    assert_eq!(flat(merge, "{{k}} {{v}}"), ["a low", "b high"]);
}

#[test]
fn overrides_of_unknown_clusters_are_taken_for_clusters() {
    let merge = "merge: {mergeKeys: [name], generators: [{clusters: {values: {dir: base}}}, \
                 {list: {elements: [{name: west, values.dir: west}]}}]}";
    assert_eq!(
        flat(merge, "{{name}} {{values.dir}}"),
        ["? base", "west west"]
    );
}

#[test]
fn an_unknown_cluster_has_only_the_labels_that_are_selected() {
    let clusters = "clusters: {selector: {matchLabels: {env: prod}}}";
    let labels = "{{metadata.labels.env}} {{metadata.labels.zone}}";
    assert_eq!(flat(clusters, labels), ["prod ?"]);

    let labels = "{{.metadata.labels.env}} {{.metadata.labels.zone | default \"a\"}}";
    assert_eq!(go(clusters, labels), ["prod ?"]);
    assert_eq!(go(clusters, "a{{if eq .name \"b\"}}c{{end}}"), ["?"]);
    assert_eq!(
        go(clusters, "a{{range list 1}}{{$.name}}{{.}}{{end}}"),
        ["a?1"]
    );
}

#[test]
fn secrets_are_clusters_and_a_selector_leaves_out_the_local_one() {
    let names = |generator| outcome(&spec("", generator, "{{name}}"), &[PROD_SECRET]);
    assert_eq!(names("clusters: {}"), ["east", "in-cluster"]);
    assert_eq!(
        names("clusters: {selector: {matchLabels: {env: prod}}}"),
        ["east"]
    );
    assert!(names("clusters: {selector: {matchLabels: {env: test}}}").is_empty());
}

#[test]
fn a_selector_and_a_template_belong_to_their_generator() {
    let list = "{list: {elements: [{a: x}, {a: z}], template: {metadata: {name: 'b{{a}}'}}}, \
                selector: {matchExpressions: [{key: a, operator: NotIn, values: [x]}]}}";
    assert_eq!(flat(list, "{{a}}"), ["bz"]);
}

#[test]
fn functions_take_their_arguments_in_the_order_of_sprig() {
    assert_eq!(rendered("{{.a | normalize | trunc 4 | upper}}"), "SHOP");
    assert_eq!(
        rendered("{{.a | replace \"_\" \"/\" | dir | trimPrefix \"S\"}}"),
        "hop"
    );
    assert_eq!(rendered("{{.absent | default .a | quote}}"), "\"Shop_1\"");
    assert_eq!(rendered("{{dig \"m\" \"k\" 0 . | join \"+\"}}"), "1+x");
    assert_eq!(
        rendered("{{ternary 1 2 (hasKey .m \"z\") | printf \"%d%%\"}}"),
        "2%"
    );
    assert_eq!(
        rendered("{{.m | toYaml | nindent 2}}"),
        "\n  \"k\": [1,\"x\"]"
    );
}

#[test]
fn what_cannot_be_evaluated_is_named() {
    assert!(rendered("{{.a | sha256sum}}").contains("`sha256sum` is not supported"));
    assert!(
        flat("pullRequest: {}", "a")
            .concat()
            .contains("`pullRequest` generator")
    );

    let strict = "goTemplate: true, goTemplateOptions: [missingkey=error],";
    let lines = outcome(&spec(strict, "list: {elements: [{a: x}]}", "{{.b}}"), &[]);
    assert!(lines.concat().contains("gives no `b`"));
}

#[test]
fn templates_that_explode_are_refused() {
    let padding = " ".repeat(10_000);
    for template in [
        &format!("{{{{range 999999999}}}}{{{{range 999999999{padding}}}}}{{{{end}}}}{{{{end}}}}"),
        "{{$a := .a}}{{range 99}}{{$a = printf \"%s%s\" $a $a}}{{end}}",
        "{{$a := .a}}{{range 99999}}{{$a = list $a}}{{end}}",
        "{{.a | indent 99999999999}}",
        "{{define \"a\"}}{{template \"a\"}}{{template \"a\"}}{{end}}{{template \"a\"}}",
    ] {
        assert!(rendered(template).contains("was not checked"), "{template}");
    }
}

#[test]
fn a_matrix_that_explodes_is_refused() {
    let list = format!("{{list: {{elements: [{}]}}}}", "{a: x},".repeat(100));
    let lines = flat(&format!("matrix: {{generators: [{list}, {list}]}}"), "a");
    assert_eq!(lines.len(), 1);
    assert!(lines.concat().contains("limit of 5000"));
}

fn fuzz(inputs: impl Strategy<Value = String>, property: impl Fn(&str)) {
    let mut runner = TestRunner::new(crate::seeded::config(300));
    let result = runner.run(&inputs, |input| {
        property(&input);
        Ok(())
    });
    result.unwrap();
}

#[test]
fn fuzz_templates_give_one_name_or_one_problem() {
    let word = "\\.a|\\.m|\\.m\\.k|\\.|\\$|\\$v|\\$v :=|-?[0-9]{1,3}|\"é%s\"|\"\"|\\||\\(|\\)|nil|\
                trunc|indent|replace|join|dig|dict|list|printf|index|slice|toYaml|splitList|eq";
    let action = format!("\\{{\\{{-? (if |range |with |else )?(({word}) ){{1,5}}\\}}\\}}");
    let pattern = format!("({action}|\\{{\\{{end\\}}\\}}|[{{}}é ]){{1,5}}");

    fuzz(
        proptest::string::string_regex(&pattern).unwrap(),
        |template| {
            let list = "list: {elements: [{a: é, m: {k: [1, x]}}]}";
            assert_eq!(go(list, template).len(), 1);
            assert_eq!(flat(list, template).len(), 1);
        },
    );
}

#[test]
fn fuzz_generators_do_not_panic() {
    let leaf = prop_oneof![
        "\\{list: \\{elements: \\[(\\{[ak]: (x|'\\{\\{\\.?a\\}\\}'|\\[1\\])\\},|7,){0,3}\\]\\}\\}",
        "\\{git: \\{(files|directories): \
         \\[\\{path: '(apps|[*/.{}é\\[?]|\\.\\.){0,6}'\\}\\]\\}\\}",
        "\\{clusters: (\\{\\}|7|\\{values: \\{a: '\\{\\{\\.?name\\}\\}'\\}\\})\\}",
        "\\{(list|git|merge|matrix|selector): (7|\\[\\]|\\{\\}|null)\\}",
    ];
    let generators = leaf.prop_recursive(3, 12, 3, |child| {
        let children = proptest::collection::vec(child, 0..4);
        ("matrix|merge", "a|k|name", children).prop_map(|(kind, key, children)| {
            let children = children.join(", ");
            format!("{{{kind}: {{mergeKeys: [{key}], generators: [{children}]}}}}")
        })
    });

    fuzz(generators, |generator| {
        flat(generator, "{{a}}");
        outcome(
            &spec("goTemplate: true,", generator, "{{.a}}"),
            &[PROD_SECRET],
        );
    });
}
