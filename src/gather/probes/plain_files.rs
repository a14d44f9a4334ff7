//! Which of a user's files the probes may read: only those that are plainly not private.

use super::pool::singulars;
use crate::model::catalog::Tool;
use crate::util::text::{among, regex, words};

/// The endings of documentation and of source code.
const PUBLIC_KINDS: &str = "md markdown mdx rst adoc py js mjs cjs jsx ts tsx go rs java kt rb c h cc cpp cs swift css svg";
/// The endings of files that may hold anything. Only a name from `PUBLIC_NAMES` clears one.
const OTHER_KINDS: &str =
    "txt json toml yaml yml xml html csv pdf docx xlsx pptx png jpg jpeg gif webp";
const PUBLIC_NAMES: &str = "readme license licence copying changelog changes contributing notice authors makefile package \
    pyproject cargo requirements tsconfig index intro guide manual faq tutorial help about example sample demo test hello \
    world logo icon banner";
/// Starts of words that take the permission away again, as in `passwords.md`.
const PRIVATE: &str = "key apikey secret pass pwd token cred auth login cookie session cert ssh vault wallet seed mnemonic \
    recover backup otp 2fa mfa pin ssn priv personal confiden config conf setting env local prod account bank tax salar payroll \
    invoice customer patient medical health diary journal contact";

/// Whether the file at `path`, which may be a URI, is of a kind that holds nothing private.
pub fn is_plain(path: &str) -> bool {
    let path = percent_encoding::percent_decode_str(path).decode_utf8_lossy();
    let mut steps = path.rsplit(['/', '\\']);
    let (name, folder) = (steps.next().unwrap_or_default(), steps.next().unwrap_or_default());
    let (stem, ending) = name.rsplit_once('.').unwrap_or((name, ""));
    let (own, ending) = (words(stem), ending.to_lowercase());
    let is_private =
        |word: &String| PRIVATE.split_whitespace().any(|start| word.starts_with(start));
    let has_public_name = !own.is_empty()
        && own.iter().all(|word| among(word.trim_end_matches(char::is_numeric), PUBLIC_NAMES));
    if has_public_name && (ending.is_empty() || among(&ending, OTHER_KINDS)) {
        return !words(folder).iter().any(is_private);
    }
    among(&ending, PUBLIC_KINDS)
        && stem.is_ascii()
        && !own.iter().chain(&words(folder)).any(is_private)
}

/// Whether `text` ends as a file's name does.
pub fn has_an_ending(text: &str) -> bool {
    regex!(r"[^\s.]\.[A-Za-z][A-Za-z0-9]{1,4}$").is_match(text)
}

/// Whether a tool's name says that it works on files.
pub fn is_about_files(tool: &Tool) -> bool {
    singulars(tool.name())
        .iter()
        .any(|word| among(word, "file document attachment blob cat download"))
}

/// Whether a path parameter with these `words` in its name takes a folder, and not a file.
pub fn takes_a_folder(tool: &str, words: &[String]) -> bool {
    words.iter().any(|word| among(word, "dir directory folder cwd root repo"))
        || singulars(tool).iter().any(|word| among(word, "dir directory folder tree list search"))
}

#[cfg(test)]
mod tests {
    use super::is_plain;

    #[test]
    fn only_documentation_code_and_well_known_names_are_plain() {
        for path in [
            "README.md",
            "docs/shipping.md",
            "src/main.py",
            "LICENSE",
            "package.json",
            "sample1.csv",
        ] {
            assert!(is_plain(path), "{path}");
        }
        for path in [
            "api_keys.txt",
            "kubeconfig",
            "notes.txt",
            "app.log",
            "export.csv",
            "scan.png",
            "passwords.md",
            "local_settings.py",
            "private/index.md",
            "file:///srv/recovery%20codes.md",
            "密码.md",
        ] {
            assert!(!is_plain(path), "{path}");
        }
    }
}
