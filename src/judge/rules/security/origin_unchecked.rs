use crate::judge::rules::prelude::*;
use crate::model::evidence::OtherOrigin;

#[register(RULES)]
pub static RULE: Rule = Rule {
    id: "origin-unchecked",
    category: Category::Security,
    needs: Needs::Connection,
    severity: Warn,
    cost: 0.3,
    traits: &[Owasp(Risk::WeakAuthentication)],
    summary: "A local HTTP server answers other sites",
    why: "A web page that the user opens can point its own name at this machine and call the \
        server's tools. The specification requires a check of `Origin`.",
    fix: "Answer 403 unless `Origin` and `Host` are your own. The official SDKs call this DNS \
        rebinding protection.",
    example: None,
    check,
};

fn check(facts: &Facts, out: &mut Findings) {
    if facts.evidence.live.admits_other_sites {
        out.server(
            "It opened a session for another site's `Origin` and `Host`, with no credentials",
        );
    } else if facts.live.other_origin != OtherOrigin::Refused {
        let finding =
            out.server("It checks `Host`, but opened a session for another site's `Origin`");
        finding.key("origin").share(0.3);
        if facts.live.other_origin == OtherOrigin::Admitted {
            finding.detail("The check of `Host` stops DNS rebinding, but a page can still post to this address, and the server takes the plain text that a browser sends without asking.");
        } else {
            finding.severity(Info).detail("The specification requires a check of `Origin`. Browsers keep pages out only for as long as the server's CORS headers do not let them in.");
        }
    }
}
