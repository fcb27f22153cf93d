//! What the application does once the stop signal reaches it.
//!
//! Each runtime turns its own config and code into the same [`Behaviour`], so that the model and
//! the rules name no framework. A new runtime is one module and one row of the table in `table.rs`.

mod app;
mod behaviour;
mod endpoints;
mod evidence;
pub mod jvm;
mod python;
mod step;
mod table;
pub mod urls;

pub use app::{App, Registry, Remedy, SettingFault, SettingFaultKind, UnawaitedWork};
pub use behaviour::{
    Behaviour, Blocking, BlockingCall, Handler, HandlerWait, LivenessRepair, ShutdownSwitch,
    SignalHandling,
};
pub use endpoints::{
    Answer, CompleteList, Endpoints, Health, LoopbackPort, SharedDependency, ShutdownEndpoint,
};
pub use evidence::{Evidence, ScannedCode};
pub use step::{Lane, Step, Tier};
pub use table::describe;
