//! Checking out the base commit, and running its code with the working tree's untracked files.

pub mod checkout;
pub mod copy;
pub mod packages;
pub mod relocate;
pub mod surroundings;
pub mod witness;
