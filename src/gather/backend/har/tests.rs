use proptest::prelude::*;
use serde_json::json;

use super::*;

fn get(target: &str) -> Request {
    Request {
        method: "GET".into(),
        scheme: "https".into(),
        host: "a.test".into(),
        target: target.into(),
        ..Request::default()
    }
}

fn entry(target: &str, body: &str) -> Entry {
    Entry { request: get(target), reply: Reply::new(200, "text/plain", body) }
}

fn replies(recording: &Recording, targets: &[&str], arguments: &str) -> Vec<String> {
    let mut turns = Turns::new();
    let reply = |target: &&str| {
        recording
            .reply(&get(target), arguments, &mut turns)
            .map(|own| String::from_utf8_lossy(&own.body).into())
    };
    targets.iter().map(reply).map(Option::unwrap_or_default).collect()
}

#[test]
fn a_request_gets_its_replies_in_turn_whatever_its_clock_and_its_key() {
    let entries = vec![
        entry("/job?a=1&at=1798000000&api_key=[redacted]", "waits"),
        entry("/job?a=1&at=1798000001", "done"),
        entry("/job?a=1&at=1798000002", "done"),
        entry("/bot[redacted]/me", "bot"),
    ];
    let recording = Recording::of_run(entries, &Recording::default(), "");
    let job = "/job?api_key=dummy&at=1799999999&a=1";
    assert_eq!(recording.len(), 3);
    assert_eq!(
        replies(&recording, &[job, job, job, "/job?a=2", "/botdummy/me"], ""),
        ["waits", "done", "done", "", "bot"]
    );
}

#[test]
fn an_id_from_an_argument_must_be_the_recorded_one() {
    let recording = Recording::new(vec![entry("/commits/1a2b3c4d", "first")]);
    assert_eq!(replies(&recording, &["/commits/9f8e7d6c"], r#"{"sha": "9f8e7d6c"}"#), [""]);
}

#[test]
fn recording_again_changes_only_what_differs_beyond_a_clock() {
    let run = |time: &str, count: u8| {
        vec![
            entry(&format!("/b?at={time}"), &format!("at {time}")),
            entry("/a", &count.to_string()),
        ]
    };
    let first = Recording::of_run(run("1798000000", 1), &Recording::default(), "");
    let again = |count| Recording::of_run(run("1798000099", count), &first, "").to_text();
    assert_eq!(again(1), first.to_text());
    assert_eq!(again(2).lines().zip(first.to_text().lines()).filter(|(a, b)| a != b).count(), 1);
}

#[test]
fn a_secret_or_a_person_is_gone_wherever_it_stands() {
    let (token, cookie) = ("t7Qw2ZpL9xVb4NcR", "Zr81kQp0Vn53xYt7");
    let login = json!({"access_token": token, "user": {"email": "ann.lee@shop.org", "phone": "+44 20 7946 0958", "last_name": "Lee"}, "key": "SHOP-12"});
    let mut first = entry("/login?password=hunter2", &login.to_string());
    first.reply.headers.push(("set-cookie".into(), format!("sid={cookie}; Path=/")));
    let mut second = entry(
        &format!("/{token}/users/ann.lee%40shop.org"),
        &format!("<a href='/out?s={cookie}'>+44 20 7946 0958</a><Token>abc</Token>"),
    );
    second.request.headers.push(("authorization".into(), "Basic YW5uOnMzY3JldHdvcmQ=".into()));
    let entries = [first, second];
    let scrubber = Scrubber::new(Default::default(), &entries);
    let recording = Recording::new(entries.iter().filter_map(|own| scrubber.clean(own)).collect());
    let text = recording.to_text();
    for gone in [token, cookie, "hunter2", "ann.lee", "7946", "Lee", "YW5u", ">abc<"] {
        assert!(!text.contains(gone), "{gone} in {text}");
    }
    assert!(text.contains("SHOP-12"));
    assert!(replies(&recording, &["/dummy/users/ann.lee%40shop.org"], "")[0].contains("+1555"));
}

fn cleaned(body: &[u8], cookie: &str) -> Option<String> {
    let mut own = entry("/", "");
    (own.reply.body, own.reply.headers) = (body.into(), vec![("set-cookie".into(), cookie.into())]);
    let own = Scrubber::new(Default::default(), std::slice::from_ref(&own)).clean(&own)?;
    Some(String::from_utf8_lossy(&own.reply.body).into())
}

#[test]
fn a_name_gives_a_value_away_in_any_nesting() {
    for body in [
        r#"<a><wsse:Password Type="PasswordText">Zr81kQp0Vn53xYt7</wsse:Password></a>"#,
        "<secret><![CDATA[Zr81kQp0Vn53xYt7]]></secret>",
        r#"<setting name="api_key" value="Zr81kQp0Vn53xYt7"/>"#,
        "<phone>81 555</phone>",
        r#"{"client_secret": {"value": "Zr81kQp0Vn53xYt7"}}"#,
        r#"[{"Name": "DB_PASSWORD", "Value": "Zr81kQp0Vn53xYt7"}]"#,
        r#"{"session_id": "Zr81kQp0Vn53xYt7", "phone": {"number": "81 555"}}"#,
        r#"{"full_name": "Ann 81 555", "contact": "Zr81@bücher.de"}"#,
    ] {
        let text = cleaned(body.as_bytes(), "").unwrap();
        assert!(!text.contains("Zr81") && !text.contains("81 555"), "{text}");
    }
    let mut packed = flate2::read::GzEncoder::new(&b"ann.lee@shop.org"[..], Default::default());
    let mut body = Vec::new();
    std::io::Read::read_to_end(&mut packed, &mut body).unwrap();
    assert_eq!(cleaned(&body, ""), None);
}

#[test]
fn the_rest_of_a_body_stays_as_it_was() {
    let kept = r#"{"id":123456789012345678901234,"price":10.10,"plan":"standard","by":""#;
    let text = cleaned(format!(r#"{kept}ann@shop.org"}}"#).as_bytes(), "plan=standard").unwrap();
    assert!(text.starts_with(kept) && !text.contains("ann@"), "{text}");
    let page = r#"<p class="key">A <b>key</b> <input name="q" value="tea"/></p>"#;
    assert_eq!(cleaned(page.as_bytes(), "").unwrap(), page);
}

#[test]
fn a_browser_s_file_opens() {
    let entry = |url: &str, status: u16, content| {
        let headers = json!([{"name": "Content-Encoding", "value": "br"}, {"name": "Set-Cookie", "value": "a=b"}]);
        json!({"request": {"method": "GET", "url": url}, "response": {"status": status, "headers": headers, "content": content}, "_priority": "High"})
    };
    let entries = [
        entry(
            "https://a.test/logo#top",
            200,
            json!({"size": 2, "mimeType": "image/png", "text": "/wA=", "encoding": "base64"}),
        ),
        entry("https://a.test/cached", 200, json!({"size": 9})),
        entry("https://a.test/blocked", 0, json!({})),
        entry("data:text/plain,a", 200, json!({"text": "a"})),
    ];
    let recording =
        Recording::new(file::parse(&json!({"log": {"entries": entries}}).to_string()).unwrap());
    assert_eq!(
        (recording.len(), recording.success(&get("/logo"), "")),
        (1, Some(&Reply::new(200, "image/png", [255, 0])))
    );
}

proptest! {
    #![proptest_config(crate::util::testing::seeded())]

    #[test]
    fn any_body_comes_back_from_the_file_as_it_was(sent: Vec<u8>, body: Vec<u8>) {
        let entry = Entry { request: Request { body: sent, ..get("/a?b=c") }, reply: Reply::new(200, "a/b", body) };
        let read = Recording::new(file::parse(&Recording::new(vec![entry.clone()]).to_text()).unwrap());
        prop_assert_eq!(read.success(&entry.request, ""), Some(&entry.reply));
    }
}
