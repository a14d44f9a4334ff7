//! Tells tests from the server's own code, which may be named like one: `tools/test_connection.py`.

use std::path::Path;

use super::syntax::{Language, Program};
use super::tools;
use super::tree::{File, Tree, is_below};
use crate::util::text::{among, regex, words};

const FOLDERS: &str =
    "test tests __tests__ __mocks__ __snapshots__ spec specs testdata fixtures e2e evals";
/// Those of them that may as well name what a part of the server is about.
const SUBJECTS: &str = "spec specs evals";
/// The words of a file that holds no test itself, and is there for the tests.
const SUPPORT: &str = "conftest util utils helper helpers fixture fixtures mock mocks fake stub";

const PYTHON_TEST: &str =
    r"^\s*(from|import) (pytest|unittest)\b|^class Test\w*(\(\w*Case\))?:|^assert ";
const SCRIPT_TEST: &str = r#"^\s*(describe|it|test|Deno\.test)(\.\w+)?\(\s*["'`]|["'](vitest|(node|bun):test|@jest/globals)["']"#;
const COMPILED_TEST: &str = r"\*testing\.[TBM]\b|^\s*#\[(\w+::)?test\b";

/// Whether `path` is named like a test, or lies in a folder that is.
pub fn is_test(path: &Path) -> bool {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let endings = [".test", ".spec", "_test", "_spec", "Test", "Tests"];
    stem.starts_with("test_")
        || among(&stem, "conftest test tests")
        || endings.iter().any(|end| stem.ends_with(end))
        || is_below(path, FOLDERS)
}

/// Whether the name of a file that [`is_test`] leaves room for it to be part of the server.
pub fn may_be_product(tree: &Tree, name: &str) -> bool {
    let path = Path::new(name);
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    // Test runners take these whatever they hold.
    let is_claimed =
        stem.ends_with(".test") || stem.ends_with(".spec") || name.ends_with("_test.go");
    let is_support = words(&stem).iter().any(|word| among(word, SUPPORT));
    let mut folders = path.ancestors().skip(1).filter(|folder| {
        let whole = tree.root.join(folder);
        whole != tree.folder && whole.starts_with(&tree.folder)
    });
    Language::of(name).is_some()
        && !is_claimed
        && !is_support
        && folders.all(|folder| may_hold_product(tree, folder))
}

fn may_hold_product(tree: &Tree, folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let is_in_python_package = || tree.root.join(folder).with_file_name("__init__.py").is_file();
    if among(&name, SUBJECTS) {
        is_below(folder, "src lib tools internal pkg") || is_in_python_package()
    } else if among(&name, "test tests") {
        folder.parent().is_some_and(|parent| parent.ends_with("tools"))
    } else {
        !among(&name, FOLDERS)
    }
}

/// Whether such a file registers tools, and holds no test.
pub fn is_product(file: &File) -> bool {
    let is_test = regex!(
        r"(?ma){PYTHON_TEST}|{SCRIPT_TEST}|{COMPILED_TEST}",
        PYTHON_TEST,
        SCRIPT_TEST,
        COMPILED_TEST
    );
    if is_test.is_match(&file.text) || !tools::may_define_tools(file) {
        return false;
    }
    Program::with(std::slice::from_ref(file), |program| {
        let (found, unnamed) = tools::find(program, &[0]);
        // pytest runs each function with such a name, and needs no import to do so.
        let cases = regex!(r"(?ma)^(?:async )?def (test_\w*)\(").captures_iter(&file.text);
        let is_handler = |offset: usize| {
            let mut handlers = found.iter().filter_map(|tool| tool.handler);
            handlers.any(|handler| (handler.expr.start..handler.expr.end).contains(&offset))
        };
        let has_case =
            cases.filter_map(|groups| groups.get(1)).any(|name| !is_handler(name.start()));
        (!found.is_empty() || unnamed > 0) && !has_case
    })
}
