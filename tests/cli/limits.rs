//! Servers that send too much, and disks that take too little.

use crate::support::*;

fn over(limit: &str) -> serde_json::Value {
    let server = script("servers/excess.py");
    Project::new()
        .run(&["--json", "--timeout", "120000", "--", PYTHON, &server, limit, "over"])
        .json()
}

#[test]
fn endless_pages_are_cut_off_and_what_came_is_checked() {
    let report = over("pages");
    assert_eq!(report["toolCount"], 1_000);
    assert_eq!(findings(&report, "pagination-loop").len(), 1, "{:?}", alarms(&report));
}

#[test]
fn too_many_values_and_too_deep_a_schema_are_named() {
    for limit in ["values", "depth"] {
        let report = over(limit);
        assert_eq!(findings(&report, "limit-exceeded").len(), 1, "{limit}: {:?}", alarms(&report));
    }
}

/// Saves over an old snapshot, in a process that `restrict` has set up. Gives the error.
#[cfg(target_os = "linux")]
fn failed_save(folder_mode: u32, restrict: fn()) -> String {
    use std::os::unix::fs::PermissionsExt;
    use std::os::unix::process::CommandExt;

    const OLD: &str = r#"{"schemaVersion": 1, "tools": []}"#;
    let project = Project::new();
    project
        .write("head.json", format!("[{}]", tool(serde_json::json!({}))))
        .write("out/saved", OLD);
    let set_mode =
        |mode| std::fs::set_permissions(project.path("out"), PermissionsExt::from_mode(mode));
    set_mode(folder_mode).unwrap();
    let mut command = project.command(&["head.json", "--save", "out/saved"]);
    // SAFETY: each `restrict` makes only system calls.
    unsafe {
        command.pre_exec(move || {
            restrict();
            Ok(())
        })
    };
    let output = command.output().unwrap();
    set_mode(0o755).unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(!output.stdout.is_empty(), "the report is still shown");
    assert_eq!(project.read("out/saved"), OLD);
    assert_eq!(project.path("out").read_dir().unwrap().count(), 1);
    String::from_utf8(output.stderr).unwrap()
}

#[cfg(target_os = "linux")]
#[test]
fn a_read_only_folder_is_named_and_keeps_its_file() {
    // Root writes anywhere until it loses this capability.
    const DAC_OVERRIDE: libc::c_ulong = 1;
    let error =
        failed_save(0o555, || _ = unsafe { libc::prctl(libc::PR_CAPBSET_DROP, DAC_OVERRIDE) });
    assert!(error.contains("cannot write out/saved: Permission denied"), "{error}");
}

#[cfg(target_os = "linux")]
#[test]
fn a_write_that_stops_half_way_leaves_the_old_file() {
    let error = failed_save(0o755, || unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
        libc::setrlimit(libc::RLIMIT_FSIZE, &libc::rlimit { rlim_cur: 40, rlim_max: 40 });
    });
    assert!(error.contains("cannot write out/saved: File too large"), "{error}");
}
