//! The environment of a child process. One rule holds for servers and builds alike.

use std::ffi::OsString;

use super::Launch;
use crate::model::client_entry::Inherits;
use crate::util::secrets::is_secret_name;
use crate::util::text::{among, regex};

/// Git sets these for a hook. They would lead a command in the checkout to the user's index.
pub const GIT_VARIABLES: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"];

/// The inherited variables that `launch` may see, and then its own. Of two with one name, the later counts.
pub fn variables(launch: &Launch) -> Vec<(OsString, OsString)> {
    let is_withheld = |name: &str| {
        belongs_to_ci(name)
            || GIT_VARIABLES.contains(&name)
            || match launch.inherits {
                Inherits::All => false,
                Inherits::NoSecrets => is_secret_name(name),
                Inherits::Basics => !belongs_to_runtime(name) || is_secret_name(name),
            }
    };
    // Python orders a set differently in each run, which would show as a changed listing.
    let mut variables = vec![("PYTHONHASHSEED".into(), "0".into())];
    variables.extend(std::env::vars_os().filter(|(name, _)| !is_withheld(&name.to_string_lossy())));
    variables.extend(launch.env.iter().map(|(name, value)| (name.into(), value.into())));
    variables.retain(|(name, _)| !launch.unset.iter().any(|unset| name == unset));
    variables
}

/// Whether a variable is one of the CI's credentials or command files.
pub fn belongs_to_ci(name: &str) -> bool {
    const NAMES: &str = "GITHUB_TOKEN GH_TOKEN GH_ENTERPRISE_TOKEN GITHUB_ENTERPRISE_TOKEN GITHUB_OUTPUT GITHUB_ENV \
        GITHUB_PATH GITHUB_STATE GITHUB_STEP_SUMMARY CI_JOB_TOKEN CI_JOB_JWT CI_REGISTRY_PASSWORD SYSTEM_ACCESSTOKEN";
    let name = name.to_uppercase();
    among(&name, NAMES)
        || ["ACTIONS_", "INPUT_", "MCPCHECK_"].iter().any(|prefix| name.starts_with(prefix))
}

/// Whether the system or a toolchain may need a variable. This errs towards yes.
fn belongs_to_runtime(name: &str) -> bool {
    const SYSTEM: &str = "HOME|USER|LOGNAME|PATH|SHELL|TERM|TMPDIR|TZ|LANG|DISPLAY";
    const TOOLCHAIN: &str = r"VIRTUAL_ENV|\w+_(HOME|PROXY|CA_BUNDLE)|GO(PATH|ROOT|PROXY)";
    const FAMILY: &str = "PYTHON|__CF_|(LC|XDG|SSL|LD|DYLD|NODE|NVM|NPM|PYENV|PIP|UV|CONDA|ASDF|MISE|DOCKER|DOTNET)_";
    cfg!(windows)
        || regex!(r"(?ia)^({SYSTEM}|{TOOLCHAIN}|({FAMILY})\w*)$", SYSTEM, TOOLCHAIN, FAMILY)
            .is_match(name)
}
