//! Pure functions that each answer one question about a server's words, for the probes and the rules
//! alike. The words themselves are in `data/`.
//!
//! | Question | Function |
//! | --- | --- |
//! | Is this result an error, and why? | [`result::read`] |
//! | Why did the server not start? | [`startup::diagnose`] |
//! | Does this tool change anything? | [`effect::of`] |
//! | What is this parameter for? | [`parameter::role`] |
//! | Is this the name of a secret? | [`secrecy`], which lives in `util` because redaction needs it |
//! | May a report show this word? | [`public::Public`] |
//! | Is this text an attack? | [`threat::Suspect`] |

pub mod effect;
pub mod experiment;
pub mod forms;
pub mod growth;
pub mod hiding;
pub mod operation;
mod outcome;
pub mod parameter;
pub mod properties;
pub mod public;
pub mod replies;
pub mod result;
pub mod startup;
pub mod threat;
pub mod traffic;
pub mod verbs;
pub mod writes;

pub use crate::util::secrets::{Secrecy, secrecy};
