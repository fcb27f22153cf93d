//! What Spring makes of an app's code: which of it runs at shutdown, and what it declares.

mod beans;
mod catch_alls;
mod conditions;
mod health_routes;
mod indicators;
mod keys;
mod listeners;
mod loading;
mod pools;
mod routes;
mod security;
mod startup;
mod teardown;

pub(crate) use self::beans::Bean;
pub(super) use self::beans::beans_made_with;
pub(super) use self::catch_alls::may_answer;
pub(super) use self::conditions::apply_conditions;
pub(super) use self::health_routes::store_behind;
pub(super) use self::indicators::indicators;
pub(super) use self::keys::reads_key;
pub(crate) use self::keys::squashed;
pub(super) use self::loading::{is_loaded, scanned_packages};
pub(super) use self::pools::pool_waits;
pub(crate) use self::routes::Route;
pub(super) use self::routes::route;
pub(super) use self::security::{ACCESS_METHODS, restricts_shutdown};
pub(super) use self::startup::{excluded_auto_configurations, hook_switch};
use super::annotations::is_bean_method;
use super::wait::Wait;
use super::waits::Visit;
use crate::scan::{Kind, Node};

/// The waits of the methods and lambdas in a file that Spring calls at shutdown.
pub(super) fn callback_waits<'a>(root: Node<'a>, visit: Visit<'a>) -> Vec<Wait> {
    let of_methods = root.functions().map(|method| method_waits(method, visit));
    let of_lambdas = root
        .all(Kind::Lambda)
        .map(|lambda| listeners::lambda_waits(lambda, visit));

    let mut waits = Vec::new();
    for found in of_methods.chain(of_lambdas) {
        waits.extend(found);
        if visit.is_spent() {
            break;
        }
    }
    waits
}

/// The waits that a method causes at shutdown, if Spring calls it or destroys the bean it makes.
fn method_waits<'a>(method: Node<'a>, visit: Visit<'a>) -> Vec<Wait> {
    let mut waits = if is_bean_method(method) {
        teardown::destroy_method_waits(method, visit)
    } else if listeners::is_listener(method) {
        listeners::method_waits(method, visit)
    } else {
        teardown::method_waits(method, visit)
    };

    // Spring calls only the methods of beans. That check searches the source, so it is made only
    // for a method that has waits.
    if !waits.is_empty()
        && let Some(class) = method.enclosing_named_type()
        && !loading::is_surely_a_bean(class, visit.sources)
    {
        waits.iter_mut().for_each(Wait::make_conditional);
    }
    waits
}
