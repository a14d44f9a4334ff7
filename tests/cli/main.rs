//! Tests of the real binary, against real processes and sockets. They need `python3`.

mod auth;
mod base;
mod baseline;
mod config;
mod contract;
mod debug;
mod definitions;
mod doctor;
mod eval;
mod fix;
mod formats;
mod golden;
mod guard;
mod init;
mod limits;
mod listings;
mod live;
mod outages;
mod overwriting;
mod places;
mod privacy;
mod probes;
mod publish;
mod redaction;
mod regressions;
#[cfg(target_os = "linux")]
mod sandbox;
mod scan;
mod scan_flow;
mod scan_forms;
mod scenarios;
mod security;
mod serve;
mod support;
mod targets;
mod wire;
