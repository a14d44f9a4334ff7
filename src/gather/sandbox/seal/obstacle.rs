//! Why no sandbox can be made on this machine, and what to do about it.

use std::path::Path;

use anyhow::{Error, anyhow};

pub fn explain(error: Error) -> Error {
    let read = |path: &str| std::fs::read_to_string(path).unwrap_or_default();
    let machine = Machine {
        setting: &|name| read(&format!("/proc/sys/{}", name.replace('.', "/"))).trim().to_owned(),
        is_container: ["/.dockerenv", "/run/.containerenv"]
            .iter()
            .any(|own| Path::new(own).exists())
            || read("/proc/self/status").contains("Seccomp:\t2"),
    };
    anyhow!(machine.explain(&format!("{error:#}")))
}

struct Machine<'a> {
    /// The value of a sysctl, or an empty string.
    setting: &'a dyn Fn(&str) -> String,
    is_container: bool,
}

impl Machine<'_> {
    fn explain(&self, error: &str) -> String {
        let switches = [
            ("user.max_user_namespaces", "0", "10000", "User namespaces are turned off"),
            ("kernel.unprivileged_userns_clone", "0", "1", "User namespaces are for root only"),
            (
                "kernel.apparmor_restrict_unprivileged_userns",
                "1",
                "0",
                "AppArmor restricts user namespaces",
            ),
        ];
        let found = switches.into_iter().find(|(name, off, ..)| (self.setting)(name) == *off);
        match found {
            _ if self.is_container && !error.contains("ENOSPC") => format!(
                "This container forbids it ({error}). Run it with `--security-opt` set to each of `seccomp=unconfined`, `apparmor=unconfined` and `systempaths=unconfined`"
            ),
            Some((name, _, on, what)) => format!("{what}. Run `sudo sysctl -w {name}={on}`"),
            None => format!(
                "It needs Linux 5.11 or later, with user namespaces and overlayfs ({error})"
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_obstacle_gets_its_own_advice() {
        let explain = |set: (&'static str, &'static str), is_container| {
            let setting =
                move |name: &str| if name == set.0 { set.1.into() } else { String::new() };
            Machine { setting: &setting, is_container }.explain("EPERM")
        };
        let ubuntu = ("kernel.apparmor_restrict_unprivileged_userns", "1");
        assert!(explain(ubuntu, false).ends_with("apparmor_restrict_unprivileged_userns=0`"));
        assert!(explain(ubuntu, true).contains("seccomp=unconfined"));
        assert!(explain(("user.max_user_namespaces", "0"), false).contains("turned off"));
        assert!(explain(("", ""), false).contains("Linux 5.11"));
    }
}
