//! What the application does once the stop signal reaches it.
//!
//! Each runtime turns its own config and code into the same [`Behaviour`], so that the model and
//! the rules name no framework. A new runtime is one module and one row of the table in `table.rs`.

mod app;
mod behaviour;
mod delay_flags;
mod dotnet;
mod endpoints;
mod evidence;
mod failure;
mod go;
mod idle;
mod jvm;
mod node;
mod options;
mod python;
mod ruby;
mod rust;
mod scanned_code;
mod source_code;
mod step;
mod supervised;
mod table;
pub(crate) mod urls;
mod web_server;

pub(crate) use app::{
    App, ClosedEarly, Registry, Remedy, SettingFault, SettingFaultKind, StartCost, UnawaitedWork,
};
pub(crate) use behaviour::{
    Behaviour, Blocking, BlockingCall, Handler, HandlerWait, LivenessRepair, ShutdownSwitch,
    SignalHandling,
};
pub(crate) use endpoints::{
    Answer, CompleteList, Endpoints, Health, LoopbackPort, OwnLivenessCheck, Protection,
    RetiredPath, SharedDependency, ShutdownEndpoint,
};
pub(crate) use evidence::{Deployed, Evidence};
pub(crate) use failure::{Failure, FailureKind};
pub(crate) use scanned_code::ScannedCode;
pub(crate) use step::{Lane, Step, Tier};
pub(crate) use table::describe;
