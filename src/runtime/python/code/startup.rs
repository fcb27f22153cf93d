//! Decides whether an ASGI app runs a piece of code in one of its start-up hooks.

use super::reach::Reach;
use super::site::Site;
use crate::scan::Kind;

/// How many functions may lie between a hook and the code.
const CALL_DEPTH: usize = 3;

impl Site<'_> {
    /// How sure it is that a start-up hook gets here. The server has set its signal handlers by then.
    pub(crate) fn reach_at_startup(self) -> Reach {
        reach_within(self, CALL_DEPTH)
    }
}

fn reach_within(site: Site, calls_left: usize) -> Reach {
    let within_scope = match site.is_taken() {
        Some(false) => return Reach::Never,
        Some(true) => Reach::Certain,
        None => Reach::Conditional,
    };
    let function = site.scope();
    if !function.node.is(Kind::Function) {
        return Reach::Untraced;
    }

    let of_function = if is_hook(function) && function.is_in_entry_file() {
        Reach::Certain
    } else if is_hook(function) {
        // A hook in another file may belong to another app.
        Reach::Conditional
    } else if let Some(calls_left) = calls_left.checked_sub(1) {
        let calls = function.calls_of_function().into_iter();
        calls.fold(Reach::Untraced, |best, call| {
            best.max(reach_within(call, calls_left))
        })
    } else {
        Reach::Untraced
    };

    // An earlier `return` is mostly there to skip just this code.
    let mut returns = function.all(Kind::Return);
    if returns
        .any(|exit| exit.node.end() <= site.node.start() && exit.scope().node == function.node)
    {
        return of_function.min(Reach::Conditional);
    }
    of_function.min(within_scope)
}

/// Whether a function has `@app.on_event("startup")`, or is given to an app as its lifespan.
fn is_hook(function: Site) -> bool {
    let event = function.node.annotation("on_event");
    let as_lifespan = format!("lifespan={}", function.node.name());
    event.is_some_and(|event| event.strings().any(|name| name == "startup"))
        || function.code.mentions(&[&as_lifespan])
}
