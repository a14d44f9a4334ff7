//! Tokens, OAuth, a private CA, proxies and the Origin check.

use crate::support::*;

const SERVER: &str = "servers/guarded.py";
const TOKEN: &str = "dummy-access-token-0123456789";

fn audit(project: &Project, flags: &[&str]) -> Run {
    let (_server, url) = project.serve(SERVER, &[]);
    project.run(&[&[url.as_str(), "--json", "--save", "saved.json"], flags].concat())
}

fn assert_let_in(project: &Project, flags: &[&str]) {
    let run = audit(project, flags);
    assert!(!run.stdout.is_empty(), "{}", run.stderr);
    assert_eq!(run.json()["toolCount"], 1, "{}", run.stdout);
    assert!(findings(&run.json(), "origin-unchecked").is_empty());
    assert!(![run.stdout, run.stderr, project.read("saved.json")].concat().contains(TOKEN));
}

#[test]
fn a_token_comes_from_a_variable() {
    assert_let_in(&Project::new().env("PASS", TOKEN), &["--token-env", "PASS"]);
    audit(&Project::new(), &["--token-env", "PASS"]).refused("not set");
    Project::new().zoo("good", &["--login"]).refused("for a URL");
}

#[test]
fn client_credentials_get_a_token() {
    let with = |secret| Project::new().env("MCPCHECK_CLIENT_SECRET", secret);
    assert_let_in(&with("dummy-client-secret"), &["--client-id", "ci"]);
    audit(&with("another-secret"), &["--client-id", "ci"]).refused("invalid_client");
    audit(&with(""), &["--client-id", "ci"]).refused("MCPCHECK_CLIENT_SECRET");
}

#[test]
fn a_browser_login_gets_a_token_only_for_its_own_request() {
    let browser = format!(
        "{PYTHON} -c 'import sys, urllib.request as r; r.build_opener(r.ProxyHandler({{}})).open(sys.argv[1])'"
    );
    let project = Project::new().env("BROWSER", &browser);
    assert_let_in(&project, &["--login"]);
    audit(&project, &["--login", "--scope", "denied"]).refused("access_denied");
    audit(&project, &["--login", "--scope", "other-state"]).refused("the login failed");
}

/// macOS and Windows take their roots from the system alone.
#[cfg(target_os = "linux")]
#[test]
fn a_private_ca_is_trusted_only_when_named() {
    let project = Project::new().env("PASS", TOKEN);
    let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
    for rest in [
        "-subj /CN=ca -keyout ca.key -out ca.pem",
        "-subj /CN=server -keyout key.pem -out cert.pem -CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    ] {
        let mut openssl = std::process::Command::new("openssl");
        openssl.args(request.split(' ').chain(rest.split(' '))).current_dir(project.path("."));
        assert!(openssl.output().unwrap().status.success());
    }
    let (_server, url) = project.serve(SERVER, &["cert.pem", "key.pem"]);
    let args = [url.as_str(), "--json", "--token-env", "PASS"];
    assert!(project.run(&args).stdout.contains("SSL_CERT_FILE"));
    assert_eq!(project.env("SSL_CERT_FILE", "ca.pem").run(&args).json()["toolCount"], 1);
}

#[test]
fn the_proxy_variable_is_honoured() {
    let project = Project::new();
    let (_server, url) = project.serve(SERVER, &["open"]);
    let project =
        project.env("HTTP_PROXY", url.trim_end_matches("/mcp")).env("NO_PROXY", "none.invalid");
    assert_eq!(project.run(&["http://shop.invalid/mcp", "--json"]).json()["toolCount"], 1);
}

#[test]
fn oauth_on_this_machine_does_not_go_through_the_proxy() {
    let project = Project::new().env("MCPCHECK_CLIENT_SECRET", "dummy-client-secret");
    let proxy = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", proxy.local_addr().unwrap());
    let project = project.env("HTTP_PROXY", &address).env("HTTPS_PROXY", &address);
    assert_let_in(&project.env("NO_PROXY", "none.invalid"), &["--client-id", "ci"]);
}

#[test]
fn a_local_server_that_admits_other_sites_is_reported() {
    let project = Project::new();
    let (_server, url) = project.serve(SERVER, &["open"]);
    assert_eq!(findings(&project.run(&[&url, "--json"]).json(), "origin-unchecked").len(), 1);
}

#[cfg(unix)]
#[test]
fn the_browser_outlives_mcpcheck() {
    let browser = "import os, sys, time, urllib.request as r
parent = os.getppid()
r.build_opener(r.ProxyHandler({})).open(sys.argv[1])
while os.getppid() == parent: time.sleep(0.02)
open('survived', 'w')";
    let project = Project::new().env("BROWSER", &format!("{PYTHON} browser.py"));
    assert_let_in(project.write("browser.py", browser), &["--login"]);
    wait_until(|| project.path("survived").exists());
}
