//! What a package as a whole shows: its manifest, its README, its secrets and how it listens.

use std::ops::Range;
use std::path::Path;

use super::Notes;
use crate::gather::source::testing;
use crate::gather::source::tools::Found;
use crate::gather::source::tree::{BUNDLE_BYTES, File, Tier, Tree};
use crate::model::evidence::{Contents, Credential, Seen};
use crate::model::finding::Location;
use crate::util::secrets::Secrets;
use crate::util::text::{Pattern, first_group, has_word, regex, tail};
use crate::util::{files, hash, parallel};

const MANIFESTS: [&str; 6] =
    ["package.json", "pyproject.toml", "Cargo.toml", "go.mod", "setup.py", "requirements.txt"];

/// The nearest folder at or above `folder` that has a manifest, or else the scanned one.
pub fn package_of(tree: &Tree, folder: &str) -> String {
    let top = tree
        .name_of(if tree.folder.is_dir() {
            &tree.folder
        } else {
            tree.folder.parent().unwrap_or(&tree.root)
        })
        .unwrap_or_default();
    let has_manifest = |folder: &&Path| {
        MANIFESTS.iter().any(|name| tree.root.join(folder).join(name).is_file())
            && !folder.ends_with("dist")
    };
    let mut folders = Path::new(folder).ancestors().take_while(|folder| folder.starts_with(&top));
    folders.find(has_manifest).map_or(top.clone(), |folder| folder.to_string_lossy().into_owned())
}

/// A file of a package: its name in reports, and its text.
struct Document(String, String);

impl Document {
    fn read(tree: &Tree, path: &Path) -> Option<Self> {
        let text = files::read_text(Some(path).filter(|path| path.is_file())?).ok()?;
        Some(Self(tree.name_of(path)?, text))
    }

    fn at(&self, offset: usize) -> Location {
        Location { file: self.0.clone(), line: files::line_at(&self.1, offset) }
    }
}

struct Package<'a> {
    tree: &'a Tree,
    folder: std::path::PathBuf,
    manifests: Vec<Document>,
    /// Its own code: no examples, data or bundles.
    authored: Vec<&'a File>,
}

pub fn inspect(
    notes: &mut Notes,
    tree: &Tree,
    package: &str,
    members: &[usize],
    tools: &[&Found],
    opens_paths: Option<Location>,
) {
    let folder = tree.root.join(package);
    let files = members.iter().map(|file| &notes.program.files[*file]);
    let package = Package {
        tree,
        manifests: MANIFESTS
            .iter()
            .filter_map(|name| Document::read(tree, &folder.join(name)))
            .collect(),
        authored: files
            .filter(|file| file.tier != Tier::Aside && file.text.len() < BUNDLE_BYTES)
            .collect(),
        folder,
    };
    package.sdk_requirement(notes);
    package.credentials(notes);
    package.listening(notes);
    package.roots(notes, opens_paths);
    if let Some(readme) = package.contents(notes) {
        omitted_tools(notes, &readme, tools);
    }
}

// What version 2 of the Python SDK no longer has.
const OLD_MODULE: &str = r"^\s*(?:from|import) (mcp\.server\.fastmcp|mcp\.shared\.session)\b";
const OLD_CLASS: &str = r"^\s*from mcp(?:\.server)? import [^\n]*\b(FastMCP|McpError)\b";
const OLD_DECORATOR: &str = r"^\s*@(?:server|app)\.(list_tools|call_tool)\(\)";

// Listening on every interface.
const ANY_HOST: &str = r#"host\s*[=:]\s*["']0\.0\.0\.0["']"#;
const NODE_LISTEN: &str =
    r#"\.listen\(\s*\w+\s*(,\s*["']0\.0\.0\.0["']|,\s*(\(|async|function)|\))"#;
const GO_LISTEN: &str = r#"(ListenAndServe|\.Start)\(\s*"(0\.0\.0\.0)?:"#;
const RUST_BIND: &str = r#"bind\(\s*"0\.0\.0\.0"#;

impl Package<'_> {
    fn mentions(&self, pattern: &Pattern) -> bool {
        self.authored.iter().any(|file| pattern.is_match(&file.text))
    }

    fn sdk_requirement(&self, notes: &mut Notes) {
        let removed = regex!(
            r"(?m){OLD_MODULE}|{OLD_CLASS}|{OLD_DECORATOR}",
            OLD_MODULE,
            OLD_CLASS,
            OLD_DECORATOR
        );
        let used = self
            .authored
            .iter()
            .filter(|file| file.name.ends_with(".py") && !file.text.contains("MCPServer"))
            .find_map(|file| Some(first_group(&removed.captures(&file.text)?)?.as_str()));
        // What an installer reads first decides.
        let requirement =
            self.manifests.iter().filter(|manifest| !manifest.0.ends_with(".json")).find_map(
                |manifest| Some((manifest, super::manifest::sdk_requirement(&manifest.1)?)),
            );
        if let Some((manifest, requirement)) = requirement {
            let seen = Seen::SdkRequirement {
                is_capped: requirement.is_capped,
                old_name: used.map(str::to_owned),
            };
            notes.line(seen, manifest.at(requirement.offset));
        }
    }

    fn credentials(&self, notes: &mut Notes) {
        let dotenv = ignore::WalkBuilder::new(&self.folder)
            .hidden(false)
            .require_git(false)
            .git_global(false)
            .max_depth(Some(1))
            .build()
            .flatten();
        let dotenv = dotenv
            .filter(|entry| {
                regex!(r"^\.env(\.(local|production|development))?$")
                    .is_match(&entry.file_name().to_string_lossy())
            })
            .filter_map(|entry| Document::read(self.tree, entry.path()));
        let dotenv: Vec<_> = dotenv.collect();
        let texts: Vec<_> = self
            .authored
            .iter()
            .map(|file| (&file.name, &file.text))
            .chain(dotenv.iter().map(|document| (&document.0, &document.1)))
            .collect();
        let hits = parallel::map(&texts, |(_, text)| Secrets::default().find(text));
        for ((name, text), hits) in texts.into_iter().zip(hits) {
            for hit in hits.into_iter().take(20) {
                let at =
                    Location { file: name.clone(), line: files::line_at(text, hit.range.start) };
                let digest = hash::digest(&[&text[hit.range.clone()]]);
                let seen = Seen::Credential(credential(hit.what, text, hit.range));
                notes.line(seen, at).key += &digest[..6];
            }
        }
    }

    fn listening(&self, notes: &mut Notes) {
        let checks_origin = regex!(
            r#"(?i)allowed_?(origins|hosts)|TransportSecuritySettings|DnsRebinding|headers\.origin|["']origin["']|hostHeaderValidation|CrossOriginProtection"#
        );
        let is_http_server = regex!(
            r"(?i)streamable.?http|SSEServer|SseServerTransport|transport\s*=\s*.(sse|http)"
        );
        let listens_everywhere = regex!(
            r"(?ma)^[^#/\n]*({ANY_HOST}|{NODE_LISTEN}|{GO_LISTEN}|{RUST_BIND})",
            ANY_HOST,
            NODE_LISTEN,
            GO_LISTEN,
            RUST_BIND
        );
        for file in self.authored.iter().filter(|file| is_http_server.is_match(&file.text)) {
            if let Some(found) = listens_everywhere.find(&file.text) {
                let line = files::line_at(&file.text, found.start());
                let seen = Seen::Listener { package_checks_origin: self.mentions(checks_origin) };
                notes.line(seen, Location { file: file.name.clone(), line });
            }
        }
    }

    fn roots(&self, notes: &mut Notes, opens_paths: Option<Location>) {
        if let Some(location) = opens_paths {
            let package_asks_for_roots = self.mentions(regex!(r"(?i)list_?roots|roots/list"));
            notes.line(Seen::OpensPaths { package_asks_for_roots }, location);
        }
    }

    /// Notes whether there is a README, a licence and tests, and gives the README.
    fn contents(&self, notes: &mut Notes) -> Option<Document> {
        let (folder, tree) = (&self.folder, self.tree);
        // In a monorepo these may stand at the top.
        let nearby = |prefixes: &[&str]| {
            let entries = folder
                .ancestors()
                .take_while(|folder| folder.starts_with(&tree.root))
                .flat_map(|folder| folder.read_dir().into_iter().flatten().flatten());
            entries.map(|entry| entry.path()).find(|path| {
                prefixes.iter().any(|prefix| {
                    path.file_name()
                        .unwrap_or_default()
                        .to_string_lossy()
                        .to_lowercase()
                        .starts_with(prefix)
                })
            })
        };
        let manifest = self.manifests.first()?;
        let readme = nearby(&["readme.md"])
            .or_else(|| nearby(&["readme"]))
            .and_then(|path| Document::read(self.tree, &path));
        let has_tests = || {
            let own = Tree { folder: folder.clone(), root: tree.root.clone() };
            regex!(r#""test"\s*:\s*"[^e]"#).is_match(&manifest.1)
                || self.mentions(regex!(r"#\[cfg\(test\)\]"))
                || own
                    .paths()
                    .any(|path| testing::is_test(path.strip_prefix(folder).unwrap_or(&path)))
        };
        let has_licence = nearby(&["licen", "copying"]).is_some()
            || regex!(r#"(?m)^\s*"?license(\.workspace)?"?\s*[:=]"#).is_match(&manifest.1)
            || readme
                .as_ref()
                .is_some_and(|readme| regex!(r"(?im)^#+ .*licen[cs]e").is_match(&readme.1));
        let is_built = self.authored.iter().all(|file| file.tier == Tier::Build);
        let contents = Contents {
            has_readme: readme.is_some(),
            has_licence,
            has_tests: has_tests(),
            is_built,
        };
        notes.line(Seen::Manifest(contents), manifest.at(0));
        readme
    }
}

fn omitted_tools(notes: &mut Notes, readme: &Document, tools: &[&Found]) {
    // The list may stand on a page that the README links to.
    let links_to_list = regex!(
        r"(?i)\]\([^)]*(tool|feature|reference|api)[^)/]*\.md[)#]|\]\([^)#]*/((supported|available|all)[-_]tools|tools?[-_](list|reference))/?[)#]"
    );
    let text = readme.1.replace("\\_", "_");
    let omitted_tools = tools
        .iter()
        .filter(|tool| !has_word(&text, &tool.name) && tool.tool().is_shown_to_model())
        .map(|tool| tool.name.clone())
        .collect();
    let links_to_tool_list = links_to_list.is_match(&readme.1);
    notes.line(Seen::Readme { omitted_tools, links_to_tool_list }, readme.at(0));
}

fn credential(what: String, text: &str, range: Range<usize>) -> Credential {
    let before = tail(&text[..range.start], 200);
    let after = &text[range.end..text.floor_char_boundary(range.end + 200)];
    let value = &text[range];
    let is_url_password = before.ends_with(':') && after.starts_with('@');
    Credential {
        what,
        prefix: value.chars().take(4).collect(),
        has_known_shape: is_url_password || !Secrets::default().find(value).is_empty(),
        before: before.rsplit('\n').next().unwrap_or_default().to_owned(),
        after: after.lines().next().unwrap_or_default().to_owned(),
    }
}
