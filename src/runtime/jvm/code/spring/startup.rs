//! What an app's code switches off as Spring Boot starts.

use crate::runtime::jvm::code::facts::HookSwitch;
use crate::runtime::jvm::code::waits::is_under_if;
use crate::scan::{Kind, Node};

/// The auto-configurations that the annotations in a file exclude, as classes or by name.
pub(crate) fn excluded_auto_configurations(root: Node) -> Vec<String> {
    let mut excluded = Vec::new();
    for annotation in root.all(Kind::Annotation) {
        for attribute in ["exclude", "excludeName"] {
            let Some(list) = annotation.named_argument(attribute) else {
                continue;
            };
            let classes = list.all(Kind::Name).map(Node::text);
            let names = classes.chain(list.strings());
            excluded.extend(
                names
                    .filter(|name| name.ends_with("AutoConfiguration"))
                    .map(str::to_owned),
            );
        }
    }
    excluded
}

/// The first call in a `main` method that turns Spring's shutdown hook off.
pub(crate) fn hook_switch(root: Node) -> Option<HookSwitch> {
    let call = root.calls().find(|call| turns_hook_off_in_main(*call))?;
    Some(HookSwitch {
        at: call.only_argument()?.span(),
        // Only the `main` of the `@SpringBootApplication` is taken to be the one that is started.
        is_proven: root.mentions(&["SpringBootApplication"]) && !is_under_if(call),
    })
}

fn turns_hook_off_in_main(call: Node) -> bool {
    let is_switch = matches!(
        call.name(),
        "setRegisterShutdownHook" | "registerShutdownHook"
    );
    is_switch
        && call.only_argument().map(Node::text) == Some("false")
        && call.enclosing(Kind::Function).map(Node::name) == Some("main")
}
