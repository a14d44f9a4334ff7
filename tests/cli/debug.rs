//! `--debug`: the log on stderr.

use crate::support::*;

#[test]
fn the_log_tells_what_ran_and_holds_no_value_of_a_variable_or_an_argument() {
    let project = Project::new().env("SHOP_TOKEN", "inherited-7Hq2Lx9Zp4");
    let flags =
        ["--json", "--debug", "--env", "REGION=plain-value", "--env", "KEY_B=given-3Vb8Nw1Kd6"];
    let zoo = script("zoo/zoo.py");
    let run = project.run(&[&flags[..], &["--", PYTHON, &zoo, "good"]].concat());
    assert!(run.json()["toolCount"].as_u64() > Some(0));
    for part in ["debug: launching", "\"REGION\"", "tools/list, after ", " ms: a result", "judging"]
    {
        assert!(run.stderr.contains(part), "{part}: {}", run.stderr);
    }
    for value in ["plain-value", "7Hq2Lx9Zp4", "3Vb8Nw1Kd6"] {
        assert!(!run.stderr.contains(value), "{value}: {}", run.stderr);
    }
    let run = project.run(&["--debug", "--", PYTHON, &zoo, "--password", "s3cr3t-value-3"]);
    assert!(run.stderr.contains("[redacted]") && !run.stderr.contains("s3cr3t"), "{}", run.stderr);
}

#[test]
fn every_command_takes_the_flag_and_logs_nothing_without_it() {
    let project = Project::new();
    let run = project.run(&["call", "get_book", "demo", "--arg", "code=B-1", "--debug"]);
    assert!(run.stderr.contains("tools/call") && !run.stderr.contains("Emma"), "{}", run.stderr);
    assert!(!project.run(&["demo"]).stderr.contains("debug:"));
}
