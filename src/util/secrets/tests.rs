use proptest::prelude::*;

use super::*;

#[test]
fn tells_secret_names() {
    for name in [
        "GITHUB_TOKEN",
        "x-api-key",
        "PGPASSWORD",
        "clientSecret",
        "AWS_SECRET_ACCESS_KEY",
        "API_KEY_2",
        "PROJECT_API_KEY",
        "PROJECT_TOKEN",
        "MYSQL_PWD",
        "SLACK_WEBHOOK_URL",
    ] {
        assert!(is_secret_name(name), "{name}");
    }
    for name in [
        "SSH_AUTH_SOCK",
        "PWD",
        "TOKEN_FILE",
        "MAX_TOKENS",
        "KEYBOARD",
        "pageToken",
        "GIT_AUTHOR_NAME",
    ] {
        assert!(!is_secret_name(name), "{name}");
    }
}

#[test]
fn a_plain_word_is_hidden_but_proves_no_leak() {
    let mut secrets = Secrets::default();
    secrets.add_named("DB_PASSWORD", "postgres");
    secrets.add_named("API_TOKEN", "a\"b-123456");
    assert_eq!(secrets.find("a postgres table"), []);
    assert_eq!(
        secrets.redact_all(r#"postgres {"t":"a\"b-123456"}"#),
        r#"[redacted] {"t":"[redacted]"}"#
    );
}

#[test]
fn a_setting_is_no_secret() {
    for (name, value, is_secret) in [
        ("JIRA_KEY", "PROJ-1234", false),
        ("S3_KEY", "data/books.csv", false),
        ("AUTH", "oauth2-device", false),
        ("TOKEN_ENCODING", "cl100k_base", false),
        ("SSH_KEY", "~/.ssh/id_rsa", false),
        ("GMAIL_CREDENTIALS", "credentials.json", false),
        ("APP_CREDENTIALS", "/no/such/account", false),
        ("MAPS_KEY", "k8Jq2Lm9Xw4Z", true),
        ("API_KEY", "plain-words", true),
        ("AWS_SECRET_ACCESS_KEY", "/k8Jq2Lm9Xw4Z/p7RtQq", true),
    ] {
        let mut secrets = Secrets::default();
        secrets.add_named(name, value);
        assert_eq!(!secrets.is_empty(), is_secret, "{name}");
    }
}

#[test]
fn a_connection_string_loses_its_whole_password() {
    for form in [
        "host=db user=app password=?",
        "Server=db;User Id=sa;Password=?;",
        "app:?@tcp(db:3306)/app",
        "postgres://app:?@db/app",
        "jdbc:postgresql://db/app?user=app&password=?&ssl=true",
    ] {
        let with = |password| {
            let (before, after) = form.rsplit_once('?').unwrap();
            format!("{before}{password}{after}")
        };
        let (mut secrets, value) = (Secrets::default(), with("Sp#ce@Pa$$!9"));
        secrets.add_named("DATABASE", &value);
        assert_eq!(secrets.redact_all(&value), with(REDACTED));
    }
}

#[test]
fn tells_leaks_from_references_and_samples() {
    let mut secrets = Secrets::default();
    secrets.add_named("API_TOKEN", "plain-token");
    for (text, is_leak) in [
        (r#"{"db_password":"Tr0ub4dor&3xKq9!z"}"#, true),
        (r#"{"refresh_token":"1//0gK9x7Qm2Lp4Zr8"}"#, true),
        ("postgres://app:S3cr$tPw9xk@db.internal/app", true),
        ("Authorization: Basic bWU6cGxhaW4tdG9rZW4=", true),
        ("Basic authentication is supported", false),
        (r#"{"secret":"default-token-5x7k2"}"#, false),
        ("postgresql://scott:tiger@localhost/db mysql://u:DB_PASSWORD@h", false),
        ("postgres://app:$PGPASS@db/app", false),
        (&format!("?X-Amz-Credential=AKIA{}%2F2024", "J7Q2".repeat(4)), false),
    ] {
        assert_eq!(!secrets.find(text).is_empty(), is_leak, "{text}");
    }
}

#[test]
fn illustrations_are_not_secrets() {
    let secrets = Secrets::default();
    assert_eq!(secrets.find("AKIAIOSFODNN7EXAMPLE or postgres://user:password@host/db"), []);
    assert_eq!(secrets.redact("postgres://app:h7Gk29x@db/app"), "postgres://app:[redacted]@db/app");
}

const KEY: &str = "dummyZq8Xv2Lm9Kd4Rt7Wb3Nc6Yh1Pf5Gs0J";

fn given(name: &str, value: &str) -> Secrets {
    let mut secrets = Secrets::default();
    secrets.add_named(name, value);
    secrets
}

#[test]
fn a_secret_inside_a_variable_is_known_on_its_own() {
    let basic = base64::Engine::encode(&base64::prelude::BASE64_STANDARD, format!("me:{KEY}"));
    for (name, value) in [
        ("HEADERS", format!(r#"{{"Authorization": "Bearer {KEY}"}}"#)),
        ("CONFIG", format!(r#"{{"sites": [{{"name": "a", "apiKey": "{KEY}"}}]}}"#)),
        ("CONFIG", format!(r#"{{"db": "Password={KEY};Server=db"}}"#)),
        ("API_KEYS", format!(r#"{{"prod": "{KEY}"}}"#)),
        ("OTLP_HEADERS", format!("tenant=a,Authorization=Bearer {KEY}")),
        ("SEARCH_URL", format!("https://search.invalid/?q=1&api_key={KEY}")),
        ("DATABASE_URL", format!("postgres://app:%64{}@db/shop", &KEY[1..])),
        ("Authorization", format!("Basic {basic}")),
    ] {
        let hits = given(name, &value).find(&format!("refused {KEY}"));
        let expected = Hit { what: format!("the value of {name}"), range: 8..8 + KEY.len() };
        assert_eq!(hits, [expected], "{value}");
    }
}

#[test]
fn the_public_part_of_a_secret_is_no_leak() {
    let account = format!(r#"{{"project_id": "shop-4f7a2c91b3e8", "private_key": "{KEY}"}}"#);
    let header = "eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9.eyJpc3MiOiJzaG9wIn0";
    for (value, public) in [
        (account, "shop-4f7a2c91b3e8"),
        (format!("{header}.{KEY}"), header),
        (
            format!("https://h4x9k2m7q1w8z3.invalid/hooks/{KEY}"),
            "https://h4x9k2m7q1w8z3.invalid/hooks/",
        ),
        (format!("sk-ant-api03-{KEY}"), "Keys start with sk-ant-api03-."),
        ("shop-orders-admin-2024".into(), "the shop-orders-admin role"),
    ] {
        assert_eq!(given("APP_SECRET", &value).redact(public), public);
    }
}

#[test]
fn a_command_s_secrets_are_found_however_they_are_passed() {
    let shown = |line: &str| {
        let mut secrets = Secrets::default();
        secrets.add_command(&shlex::split(line).unwrap());
        secrets.redact_all(line)
    };
    for form in [
        "proxy -u me:?",
        "proxy -ume:?",
        "proxy --user=me:?",
        "docker run --env=API_TOKEN=? image",
        "docker run -eDB_PASSWORD=? image",
        "proxy '--header=X-Api-Key: ?'",
        "proxy --url=https://host.invalid/mcp\\?key=?",
        r#"run --config '{"apiKey": "?"}'"#,
        "sh -c 'server --token ? --stdio'",
    ] {
        let (before, after) = form.rsplit_once('?').unwrap();
        assert_eq!(
            shown(&format!("{before}open-sesame{after}")),
            format!("{before}{REDACTED}{after}")
        );
    }
    for line in [
        "docker run -u 1000:1000 --env=MODE=stdio image",
        "docker run --user node:node image",
        r"python -u 'C:\shop\server.py'",
        "proxy -u https://host.invalid/mcp",
    ] {
        assert_eq!(shown(line), line);
    }
}

#[test]
fn a_blank_is_no_secret_and_a_stand_in_proves_no_leak() {
    for blank in [
        "your-api-key",
        "YOUR_GITHUB_TOKEN",
        "Bearer <token>",
        "sk-xxxxxxxx",
        "${API_KEY}",
        "apiKeyHere",
    ] {
        assert!(given("API_KEY", blank).is_empty(), "{blank}");
    }
    for stand_in in ["dummy-api-key", "test_token", "not-a-real-key"] {
        let secrets = given("API_KEY", stand_in);
        assert_eq!(
            (secrets.find(stand_in), secrets.redact_all(stand_in)),
            (vec![], REDACTED.into())
        );
    }
    for real in ["yourDog#1982", "wish-you-were-here", "your-key-8Xv2Lm9Kd4", "8Xv2Lm9Kxxxx", KEY] {
        assert_eq!(given("API_KEY", real).find(real).len(), 1, "{real}");
    }
}

#[test]
fn a_clipped_token_of_a_known_shape_is_hidden() {
    let text = crate::util::text::clip(&format!("token ghp_{KEY}"), 30);
    assert_eq!(Secrets::default().redact(&text), "token [redacted]…");
}

proptest! {
    #![proptest_config(crate::util::testing::seeded())]

    #[test]
    fn a_wrapped_secret_is_a_leak_and_goes_whole(
        key in "([a-zA-Z]{1,3}[0-9]){10,20}",
        width in 12..40usize,
        gap in r#"\n|\r\n {0,9}|\\n| │\n│ |" \+\n"|\n# "#,
    ) {
        let lines: Vec<_> = key.as_bytes().chunks(width).map(|line| str::from_utf8(line).unwrap()).collect();
        let (secrets, text) = (given("API_KEY", &key), format!("é ({})", lines.join(&gap)));
        prop_assert!(!secrets.find(&text).is_empty());
        prop_assert_eq!(secrets.redact(&text), "é ([redacted])");
    }

    #[test]
    fn any_twelve_characters_of_a_secret_are_hidden(key in "([a-zA-Z]{1,3}[0-9]){20}", start in 0..28usize) {
        let text = format!("({})", &key[start..start + 12]);
        prop_assert_eq!(given("API_KEY", &key).redact(&text), "([redacted])");
    }

    #[test]
    fn any_text_can_be_redacted(key in "[aéè€1\n]{4,24}", text in "[aéè€1\n …]{0,60}") {
        let shown = given("API_KEY", &key).redact_all(&format!("{text} {key} {text}"));
        prop_assert!(key.trim().len() < 4 || shown.contains(REDACTED));
    }
}

#[test]
fn a_webhook_s_bare_origin_is_no_secret() {
    assert!(!super::holds_a_secret("WEBHOOK_URL", "https://hooks.example.com:8443/"));
    assert!(super::holds_a_secret("WEBHOOK_URL", "https://hooks.example.com/k8Jq2Lm9Xw4Z"));
    assert!(super::holds_a_secret("WEBHOOK_URL", "https://en4k8Jq2Lm9Xw4Zr7.example.com"));
}
