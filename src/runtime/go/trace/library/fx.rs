//! Fx, which calls a program's constructors by the types that others ask for.

use super::LibraryType;
use super::frameworks::default_unless;
use super::signal::catch_for;
use super::untraced::call_if_known;
use crate::runtime::go::libraries::FX;
use crate::runtime::go::plan::{Action, TimerKind};
use crate::runtime::go::trace::heap::{Function, ObjectType};
use crate::runtime::go::trace::scopes::ScopeId;
use crate::runtime::go::trace::tracer::Tracer;
use crate::runtime::go::trace::value::{Call, Value};
use crate::scan::{Kind, Node, Role};

pub(super) const PATH: &str = "go.uber.org/fx";

/// How deep constructors that need one another are traced.
const NESTING_LIMIT: usize = 12;

/// The number of options that are read. A module may be included many times.
const OPTION_LIMIT: usize = 1000;

/// Carries out a function of Fx that makes no option.
pub(super) fn call_function<'a>(
    tracer: &mut Tracer<'a>,
    name: &str,
    call: &Call<'a>,
) -> Option<Value<'a>> {
    match name {
        "New" => Some(new_app(tracer, call)),
        "Annotate" => Some(call.argument(0)),
        "StartHook" => Some(new_hook(tracer, &["OnStart"], call)),
        "StopHook" => Some(new_hook(tracer, &["OnStop"], call)),
        "StartStopHook" => Some(new_hook(tracer, &["OnStart", "OnStop"], call)),
        _ => None,
    }
}

/// Makes a hook whose fields are the arguments of a call.
fn new_hook<'a>(tracer: &mut Tracer<'a>, fields: &[&'a str], call: &Call<'a>) -> Value<'a> {
    let hook = tracer
        .heap
        .new_object(ObjectType::Library(LibraryType::FxHook));
    for (position, field) in fields.iter().enumerate() {
        tracer.heap.set_field(hook, field, call.argument(position));
    }
    hook
}

/// Runs the hooks that start the app, waits for the signal, and runs those that stop it.
pub(super) fn run<'a>(tracer: &mut Tracer<'a>, app: Value<'a>, call: &Call<'a>) {
    let at = call.span();
    let hooks = tracer.heap.parts(app);
    let starting = call.with(vec![Value::Context(tracer.plan.new_event())]);
    for &hook in &hooks {
        if let Some(start) = tracer.heap.field(hook, "OnStart") {
            call_if_known(tracer, start, &starting);
        }
    }

    let stop = catch_for(tracer, FX, at);
    tracer.plan.receive(stop, at);
    let limit = default_unless(&tracer.sources, "fx.StopTimeout", 15.0, FX, at);
    let deadline = tracer.plan.new_timer(TimerKind::Deadline, limit);
    tracer.spawn(|tracer| {
        tracer.plan.receive(deadline, at);
        tracer.plan.push(Action::Exit(at));
    });

    let stopping = call.with(vec![Value::Context(deadline)]);
    for &hook in hooks.iter().rev() {
        match (hook, tracer.heap.field(hook, "OnStop")) {
            (_, Some(stop)) => call_if_known(tracer, stop, &stopping),
            (Value::Object(_), None) => {}
            // A hook that was not traced may have an `OnStop` too.
            (_, None) => call_if_known(tracer, Value::Unknown, &stopping),
        }
    }
}

/// Carries out `fx.New`, which calls what is to be invoked, and the constructors that this needs.
fn new_app<'a>(tracer: &mut Tracer<'a>, call: &Call<'a>) -> Value<'a> {
    let mut injector = Injector {
        app: tracer
            .heap
            .new_object(ObjectType::Library(LibraryType::FxApp)),
        call,
        providers: Vec::new(),
    };

    let mut invoked = Vec::new();
    let mut pending: Vec<Value> = call.arguments.iter().rev().copied().collect();
    for _ in 0..OPTION_LIMIT {
        let Some(option) = pending.pop() else { break };
        let parts = tracer.heap.parts(option).into_iter();
        match tracer.heap.type_of(option) {
            Some(ObjectType::Library(LibraryType::FxProvide)) => {
                let providers = parts.filter_map(|function| Provider::of(tracer, function));
                injector.providers.extend(providers);
            }
            Some(ObjectType::Library(LibraryType::FxInvoke)) => invoked.extend(parts),
            _ => pending.extend(parts.rev()),
        }
    }

    for function in invoked {
        injector.inject(tracer, function, NESTING_LIMIT);
    }
    injector.app
}

/// The constructors of one app, and what they have made so far.
struct Injector<'a, 'call> {
    app: Value<'a>,
    /// The call of `fx.New`.
    call: &'call Call<'a>,
    providers: Vec<Provider<'a>>,
}

impl<'a> Injector<'a, '_> {
    /// Calls a function with what the constructors make for its parameters, and returns its first
    /// result.
    fn inject(
        &mut self,
        tracer: &mut Tracer<'a>,
        function: Value<'a>,
        levels: usize,
    ) -> Option<Value<'a>> {
        let (node, scope) = signature(tracer, function)?;
        let mut arguments = Vec::new();
        for parameter in node.parameters() {
            let written_type = parameter.part(Role::Type);
            let of_type = written_type.map(|written| tracer.evaluate_in(scope, written));
            let value = of_type.and_then(|of_type| self.resolve(tracer, of_type, levels));
            let count = parameter.parts(Role::Name).count().max(1);
            arguments.extend(vec![value.unwrap_or(Value::Unknown); count]);
        }

        let result = tracer.call(function, &self.call.with(arguments));
        match result {
            Value::Tuple(_) => tracer.heap.items(result).first().copied(),
            _ => Some(result),
        }
    }

    /// The value of a type in the app. Each constructor runs once, when it is first needed.
    fn resolve(
        &mut self,
        tracer: &mut Tracer<'a>,
        of_type: Value<'a>,
        levels: usize,
    ) -> Option<Value<'a>> {
        let levels = levels.checked_sub(1)?;
        match of_type {
            Value::Symbol {
                path: PATH,
                name: "Lifecycle",
            } => return Some(self.app),
            Value::Symbol { .. } | Value::Type(..) => {}
            _ => return None,
        }

        let mut providers = self.providers.iter();
        let Some(position) = providers.position(|provider| provider.of_type == of_type) else {
            return self.fill_parameter_struct(tracer, of_type, levels);
        };
        let provider = self.providers.get_mut(position)?;
        if provider.made.is_some() {
            return provider.made;
        }

        // This ends a cycle of constructors.
        provider.made = Some(Value::Unknown);
        let function = provider.function;
        let made = self.inject(tracer, function, levels)?;
        self.providers.get_mut(position)?.made = Some(made);
        Some(made)
    }

    /// A value of a struct that embeds `fx.In`, each of whose fields is a parameter.
    fn fill_parameter_struct(
        &mut self,
        tracer: &mut Tracer<'a>,
        of_type: Value<'a>,
        levels: usize,
    ) -> Option<Value<'a>> {
        let Value::Type(package, name) = of_type else {
            return None;
        };
        let declared = tracer.sources.struct_type(package, name)?;
        let fields = declared.fields();
        if !fields
            .iter()
            .any(|field| field.is_embedded && field.name == "In")
        {
            return None;
        }

        let scope = tracer.scopes.new_for_file(package, declared.file);
        let object = tracer.instance_of(of_type);
        for field in fields {
            // A tag chooses among the constructors of one type, which are not told apart.
            let is_tagged = field.declaration.text().contains("name:");
            let of_field = tracer.evaluate_in(scope, field.declaration.part(Role::Type)?);
            let value = if is_tagged {
                None
            } else {
                self.resolve(tracer, of_field, levels)
            };
            tracer
                .heap
                .set_field(object, field.name, value.unwrap_or(Value::Unknown));
        }
        Some(object)
    }
}

/// A constructor that is given to `fx.Provide`.
struct Provider<'a> {
    function: Value<'a>,
    /// The type of its first result.
    of_type: Value<'a>,
    made: Option<Value<'a>>,
}

impl<'a> Provider<'a> {
    /// Reads from its declaration what a constructor makes.
    fn of(tracer: &mut Tracer<'a>, function: Value<'a>) -> Option<Self> {
        let (node, scope) = signature(tracer, function)?;
        let result = node.part(Role::Type)?;
        let written = match result.kind() {
            Kind::Parameter => result.part(Role::Type)?,
            _ => result,
        };
        Some(Self {
            function,
            of_type: tracer.evaluate_in(scope, written),
            made: None,
        })
    }
}

/// The declaration of a function that may matter, and the scope in which it names its types.
fn signature<'a>(tracer: &mut Tracer<'a>, function: Value<'a>) -> Option<(Node<'a>, ScopeId)> {
    match tracer.heap.function(function)? {
        Function::Literal { node, scope } => Some((node, scope)),
        Function::Declared {
            package,
            name,
            receiver: None,
        } if tracer.sources.program.leads_to_lifecycle(package) => {
            let declared = tracer.sources.function(package, name)?;
            let scope = tracer.scopes.new_for_file(package, declared.file);
            Some((declared.node, scope))
        }
        _ => None,
    }
}
