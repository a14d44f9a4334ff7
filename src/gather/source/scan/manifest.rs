//! Which versions of the MCP SDK a Python manifest lets in.

use crate::util::text::{Pattern, regex};

pub struct Requirement {
    pub offset: usize,
    /// Whether version 2 is kept out.
    pub is_capped: bool,
}

/// The first requirement of `mcp` in a `pyproject.toml`, `setup.py` or `requirements.txt`.
pub fn sdk_requirement(text: &str) -> Option<Requirement> {
    let requirement = regex!(
        r#"(?ma)(?:^|[\s\[,]["'])(mcp)(?:\[[\w, ]*\])? *\(?((?:[<>=~!]=? *\d[\w.*]*[ ,]*)*)\)?(?:["'] *[,\]\r\n]|["']?\s*$|;| *#| @ | \\)"#
    );
    let poetry = regex!(r#"(?m)^(mcp) *= *["{].*"#);
    let is_dependency = |offset: usize| {
        let before = &text[..offset];
        let last = |pattern: &Pattern| {
            pattern.captures_iter(before).last()?.get(1).map(|name| name.as_str())
        };
        let places =
            [last(regex!(r#"(?a)([\w-]+) *= *[\[({"']"#)), last(regex!(r"(?ma)^\[([\w.-]+)\]"))];
        !before.rsplit('\n').next().is_some_and(|line| line.contains('#'))
            && (places == [None, None]
                || places
                    .into_iter()
                    .flatten()
                    .any(|name| regex!("(?i)dependenc|require|uv.sources").is_match(name)))
    };
    let all: Vec<_> = requirement
        .captures_iter(text)
        .chain(poetry.captures_iter(text))
        .filter_map(|groups| Some((groups.get(1)?.start(), groups.get(0)?.as_str())))
        .filter(|(offset, _)| is_dependency(*offset))
        .collect();
    let caps =
        regex!(r#"(<=?|==|~=?|\^|") *[01]\b|< *2(\.0)*(\.dev|[^.\d]|$)| @ |\b(git|path|url) *="#);
    // An older fastmcp, or a file of constraints, brings its own bound on `mcp`.
    let is_capped = all.iter().any(|(_, bounds)| caps.is_match(bounds))
        || regex!(r#"\bfastmcp[^"'\n]*(<|==|~=)|(?m:^-c )"#).is_match(text);
    Some(Requirement { offset: all.first()?.0, is_capped })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_bound_below_version_2_caps() {
        for (text, expected) in [
            ("mcp", Some(false)),
            ("mcp>=1.2  # the SDK", Some(false)),
            ("dependencies = [\"mcp[cli]>=1.2,<3\"]", Some(false)),
            ("dependencies = [\"mcp (>=1.2,<2.1)\"]", Some(false)),
            ("dependencies = [\"mcp>=1.2, <2.0.0\"]\ndev = [\"mcp[cli]\"]", Some(true)),
            ("mcp==1.9.0 \\\n  --hash=sha256:0", Some(true)),
            ("mcp~=1.9", Some(true)),
            ("mcp\nfastmcp>=2.12,<3", Some(true)),
            ("name = \"mcp\"\nkeywords = [\n  \"mcp\",\n]", None),
            ("[tool.poetry.dependencies]\nmcp = \"^1.9\"", Some(true)),
            ("[tool.poetry.dependencies]\nmcp = \">=1.9\"", Some(false)),
            ("[tool.isort]\nknown-third-party = [\"httpx\", \"mcp\"]", None),
            ("[project.scripts]\nmcp = \"shop:main\"", None),
            ("dependencies = [\n  # \"mcp>=1.0\",\n]", None),
            ("setup(name='s', install_requires=['mcp>=1.2'])", Some(false)),
            ("setup(name='s', keywords=['ai', 'mcp'])", None),
            ("mcp>=1.2,<2.0.0.dev0", Some(true)),
            ("-c constraints.txt\nmcp", Some(true)),
            ("mcp-proxy>=1", None),
        ] {
            assert_eq!(sdk_requirement(text).map(|found| found.is_capped), expected, "{text}");
        }
    }
}
