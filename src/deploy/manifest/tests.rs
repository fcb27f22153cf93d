//! Holds the prefilter to its promise: whatever it skips, the parser would have found nothing in.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::TestRunner;

use super::{Reader, Reading, objects};
use crate::context::{Context, Problem, Settings};
use crate::deploy::kinds::relevant_kind;
use crate::deploy::{Object, custom};
use crate::source::{FileId, Span, Store};
use crate::syntax::yaml;

const ROUNDS: u32 = 3000;

const API_VERSIONS: &[&str] = &["v1", "apps/v1", "nais.io/v1alpha1", "tekton.dev/v1"];

const KINDS: &[&str] = &[
    "Deployment",
    "deployment",
    "Deploymnet",
    "Service",
    "Servcie",
    "ConfigMap",
    "ServiceAccount",
    "ClowdApp",
    "ClowdAppList",
    "List",
    "null",
];

/// The ways to write an entry, with `KEY` and `VALUE` to be replaced. Some are slips.
const ENTRY_FORMS: &[&str] = &[
    "KEY: VALUE",
    "KEY: VALUE",
    "KEY: VALUE",
    "KEY: \"VALUE\" # note",
    "KEY:\t'VALUE'",
    "KEY : VALUE",
    "\"KEY\": VALUE",
    "&name KEY: VALUE",
    "? KEY\n: VALUE",
    "KEY: &anchor VALUE",
    "KEY: !!str VALUE",
    "KEY: # note\n  VALUE",
    "KEY:\n\n  VALUE",
    "KEY: >-\n  VALUE",
    "KEY: VALUE\n  List",
    "first-KEY: &alias VALUE\nKEY: *alias",
    "<<: {KEY: VALUE}",
    "KEY: Role\nKEY: VALUE",
    "note-KEY: |\n  KEY: Role\nKEY: VALUE",
    "# KEY: Role\nKEY: VALUE",
    "KEYs: VALUE",
    "",
];

/// What follows the header, in JSON so that it suits every layout.
const BODIES: &[&str] = &[
    r#""spec": {"template": {"spec": {"containers": [{"image": "app"}]}}}"#,
    r#""spec": {"ports": [80], "selector": {"app": "a"}}"#,
    r#""spec": {"dockerImage": "app"}"#,
    r#""spec": {"chart": "app"}"#,
    r#""data": {"a": "b"}"#,
    r#""items": [{"apiVersion": "v1", "kind": "Service", "metadata": {"name": "b"}}]"#,
];

const SEPARATORS: &[&str] = &["---\n", "--- # note\n", "...\n", "...\n---\n", "--- ", ""];

/// A way to write a whole document.
#[derive(Clone, Copy, Debug)]
enum Layout {
    Block,
    Indented,
    ListItem,
    Json,
}

fn entry(key: &'static str, values: &'static [&str]) -> impl Strategy<Value = String> {
    (select(ENTRY_FORMS), select(values))
        .prop_map(move |(form, value)| form.replace("KEY", key).replace("VALUE", value))
}

fn document() -> impl Strategy<Value = String> {
    use Layout::{Block, Indented, Json, ListItem};

    let entries = (
        entry("apiVersion", API_VERSIONS),
        entry("kind", KINDS),
        select(BODIES),
    );
    let shuffled = entries
        .prop_map(|(api_version, kind, body)| {
            // With no quotes around its key, the body leaves the header in its usual form.
            let body = body.replacen('"', "", 2);
            let metadata = r#"metadata: {"name": "a"}"#.to_owned();
            vec![api_version, kind, metadata, body]
        })
        .prop_shuffle();

    let layouts = vec![Block, Block, Block, Indented, ListItem, Json];
    (shuffled, select(layouts)).prop_map(|(entries, layout)| lay_out(&entries, layout))
}

fn lay_out(entries: &[String], layout: Layout) -> String {
    let block = entries.join("\n");
    match layout {
        Layout::Block => format!("{block}\n"),
        Layout::Indented => format!("  {}\n", block.replace('\n', "\n  ")),
        Layout::ListItem => format!("- {}\n", block.replace('\n', "\n  ")),
        Layout::Json => {
            let members: Vec<String> = block.lines().filter_map(as_json_member).collect();
            format!("{{{}}}\n", members.join(",\n"))
        }
    }
}

fn as_json_member(line: &str) -> Option<String> {
    let (key, value) = line.split_once(": ")?;
    if value.starts_with(['{', '[']) {
        Some(format!("{key:?}: {value}"))
    } else {
        Some(format!("{key:?}: {value:?}"))
    }
}

/// All that reading a file gives which can change a report.
#[derive(Debug, PartialEq)]
struct Effects {
    objects: Vec<Span>,
    problems: Vec<Problem>,
}

fn effects(text: &str, read: impl Fn(&Context, FileId) -> Vec<Object>) -> Effects {
    let store = Store::of(&[("/app.yaml", text)]);
    let settings = Settings::default();
    let context = Context::new(&store, &settings);

    let mut objects = read(&context, FileId::default());
    objects.retain(|object| {
        relevant_kind(object.kind()).is_some() || custom::payload(object).is_some()
    });
    Effects {
        objects: objects.iter().map(|object| object.at).collect(),
        problems: context.into_problems(),
    }
}

fn with_prefilter(context: &Context, file: FileId) -> Vec<Object> {
    objects(context, file, Reading::Loose)
}

fn without_prefilter(context: &Context, file: FileId) -> Vec<Object> {
    let text = context.store.text(file);
    let reader = Reader {
        context,
        file,
        text,
        reading: Reading::Loose,
    };

    let documents = yaml::documents(text).into_iter();
    documents
        .flat_map(|range| reader.objects_in(&text[range]))
        .collect()
}

/// Whether every document of a text is valid YAML.
fn is_valid(text: &str) -> bool {
    let locator = crate::source::Locator::file(FileId::default());
    let mut documents = yaml::documents(text).into_iter();
    documents.all(|range| yaml::parse(text, range, None, &locator).is_ok())
}

#[test]
fn fuzz_the_prefilter_skips_nothing_that_the_parser_would_find() {
    let config = crate::seeded::config(ROUNDS);
    let separated = (select(SEPARATORS), document())
        .prop_map(|(separator, document)| format!("{separator}{document}"));
    let streams = proptest::collection::vec(separated, 1..3).prop_map(|parts| parts.concat());

    let result = TestRunner::new(config).run(&streams, |text| {
        let filtered = effects(&text, with_prefilter);
        let complete = effects(&text, without_prefilter);

        prop_assert_eq!(&filtered.objects, &complete.objects);
        // What a text that is not YAML was meant to be is a guess, with or without the prefilter.
        if is_valid(&text) {
            prop_assert_eq!(filtered.problems, complete.problems);
        }
        Ok(())
    });
    if let Err(failure) = result {
        panic!("{failure}");
    }
}

#[test]
fn the_prefilter_does_skip_what_is_plainly_irrelevant() {
    for text in [
        "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: a\n",
        "---\n# note\napiVersion: tekton.dev/v1\nkind: Task\nspec:\n  steps:\n  - image: a\n",
        r#"{"apiVersion": "example.com/v1", "kind": "Alert", "spec": {"kind": "Service"}}"#,
    ] {
        let store = Store::of(&[("/app.yaml", text)]);
        let settings = Settings::default();
        let context = Context::new(&store, &settings);

        assert!(with_prefilter(&context, FileId::default()).is_empty());
        assert_eq!(without_prefilter(&context, FileId::default()).len(), 1);
    }
}
