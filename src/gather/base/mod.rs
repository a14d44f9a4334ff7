//! Running another commit's server: its own code, in the surroundings of the working tree.

pub mod checkout;
pub mod copy;
pub mod packages;
pub mod relocate;
pub mod surroundings;
pub mod witness;
